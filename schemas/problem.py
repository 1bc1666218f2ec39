"""The `Problem` record and the enums of its fields."""

import math
from enum import StrEnum
from typing import Annotated, Any, Self

from msgspec import Meta, Struct
from msgspec.structs import replace

from .text import compute_hash, compute_problem_id


def describe_field(description: str, **limits: Any) -> Meta:
    """Return field metadata. `description` becomes the column comment, or the comment in the settings file."""
    return Meta(description=description, **limits)


NonNegativeInt = Annotated[int, Meta(ge=0, le=2**53)]  # JSON integers are unbounded, and int64 columns are not
Probability = Annotated[float, Meta(ge=0, le=1)]
Difficulty = Annotated[float, Meta(gt=0, le=10)]


class Domain(StrEnum):
    MATH = "math"
    CODE = "code"


class Subject(StrEnum):
    PREALGEBRA = "prealgebra"
    ALGEBRA = "algebra"
    INTERMEDIATE_ALGEBRA = "intermediate_algebra"
    NUMBER_THEORY = "number_theory"
    COUNTING_AND_PROBABILITY = "counting_and_probability"
    GEOMETRY = "geometry"
    PRECALCULUS = "precalculus"
    DISCRETE_MATHEMATICS = "discrete_mathematics"
    PROGRAMMING = "programming"
    OTHER = "other"


class Route(StrEnum):
    UP = "up"
    DOWN = "down"
    UNKNOWN = "unknown"


class Pool(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    RETIRED = "retired"  # only in `diagnoses`: a validation problem that the student passed


class Agent(StrEnum):
    """The `agent` values that code refers to by name. `BUILTIN_AGENTS` lists all built-in agents."""

    SEED = "seed"
    REDUCE = "reduce"
    REVERSE = "reverse"
    INCREASE = "increase"
    DIVERSIFY = "diversify"


class Strategy(StrEnum):
    """A way in which the teacher makes a problem harder for the `increase` agent."""

    DIMENSIONALITY = "dimensionality"
    ABSTRACTION = "abstraction"
    INVERSE = "inverse"
    STATE_EXPLOSION = "state_explosion"
    THEOREM_DISGUISE = "theorem_disguise"
    EDGE_CASES = "edge_cases"


# The `strategy` values of the exact rewrites that need no graph.
HINT_STRATEGY = "hint"
COMPOSE_STRATEGY = "compose"


class Engine(StrEnum):
    EXACT = "exact"
    MODEL = "model"


class Evidence(StrEnum):
    """How a problem's answer was verified. docs/tables.md defines each value."""

    GIVEN = "given"
    CONSTRUCTED = "constructed"
    DERIVED = "derived"
    EXECUTED = "executed"
    CONSENSUS = "consensus"
    CROSS_CHECKED = "cross_checked"  # from a teacher's task, and confirmed by a program written blind
    CLAIMED = "claimed"  # asserted by a plug-in `FunctionAgent`, and not verified
    REASONING_GYM = "reasoning-gym"


def compute_level(difficulty: float) -> int:
    """Return the level of `difficulty`: its ceiling, clamped to the range 1 to 10."""
    return min(10, max(1, math.ceil(difficulty)))


class SeedReference(Struct, frozen=True):
    """The seed that a row derives from, with its family and the revision of its label."""

    id: str
    root_id: str
    revision: NonNegativeInt


class Problem(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A problem with its label and lineage. `create_seed` and `create_child` compute the id and lineage fields."""

    id: Annotated[str, describe_field("Hash of the normalised statement")]
    parent_id: Annotated[str | None, describe_field("The problem this one was rewritten from; null for a seed")] = None
    root_id: Annotated[str, describe_field("The family's seed. Split data by this column to keep each family together")]
    depth: Annotated[NonNegativeInt, describe_field("Rewrites since the seed")] = 0
    ancestors: Annotated[tuple[str, ...], describe_field("Ids from the seed down to the parent")] = ()
    origin: Annotated[str, describe_field("Id of the rewrite request; for a seed, derived from id")] = ""

    domain: Annotated[Domain, describe_field("math or code")] = Domain.MATH
    subject: Annotated[Subject, describe_field("One of eight maths subjects, programming, or other")] = Subject.OTHER
    skills: Annotated[tuple[str, ...], describe_field("Skill tags, in snake case")] = ()
    level: Annotated[NonNegativeInt | None, describe_field("1 (routine) to 10 (beyond an olympiad)")] = None
    difficulty: Annotated[
        Difficulty | None, describe_field("Continuous, above 0 and up to 10; level is its ceiling")
    ] = None
    forecast: Annotated[Probability | None, describe_field("The scorer's predicted pass rate, if any")] = None

    statement: Annotated[str, describe_field("The problem as a student sees it")]
    answer: Annotated[str, describe_field("The final answer alone; for code, the reference program")]
    solution: Annotated[
        str | None,
        describe_field("A worked solution; only a seed, or a row composed from one, may lack it"),
    ] = None
    tests: Annotated[str | None, describe_field("For code: Python tests, or a contest problem's cases as JSON")] = None

    agent: Annotated[str, describe_field("seed, reduce, reverse, increase, diversify, or a plug-in's name")] = (
        Agent.SEED.value
    )
    strategy: Annotated[str | None, describe_field("How the agent rewrote the parent")] = None
    engine: Annotated[Engine | None, describe_field("exact or model; null for a seed")] = None
    evidence: Annotated[Evidence | None, describe_field("Why the answer can be trusted")] = None
    pool: Annotated[Pool, describe_field("train or validation when stored; see diagnoses for changes")] = (
        Pool.VALIDATION
    )
    source: Annotated[str, describe_field("The seed's file and row, or the teacher's name")] = ""

    graph: Annotated[str | None, describe_field("The exact engine's computation graph, as JSON")] = None
    program: Annotated[str | None, describe_field("The teacher's program that computes the answer")] = None
    chain: Annotated[tuple[str, ...], describe_field("Statements of the earlier rounds of its hardening chain")] = ()
    chain_end: Annotated[str | None, describe_field("Why the hardening chain ended at this row, if it did")] = None
    reasoning_tokens: Annotated[NonNegativeInt | None, describe_field("Median tokens of the blind solutions")] = None
    prompt_version: Annotated[str | None, describe_field("Hash of the prompt that the teacher was given")] = None

    task: Annotated[str | None, describe_field("The procedural task that generated it")] = None
    complexity: Annotated[NonNegativeInt | None, describe_field("The complexity that its task was given")] = None
    checker: Annotated[
        str | None, describe_field("Set if its task grades answers, and answer is one example: the check, as JSON")
    ] = None
    hint_fraction: Annotated[
        Probability | None, describe_field("For a hinted row: the share of the worked solution in its statement")
    ] = None
    component_ids: Annotated[
        tuple[str, ...] | None, describe_field("For a composed row: ids of the chained problems, in order")
    ] = None
    reasoning: Annotated[str | None, describe_field("The reasoning of the verified solver that wrote solution")] = None
    dependency_ids: Annotated[
        tuple[str, ...] | None,
        describe_field("Rows of other families that it or an ancestor was composed from"),
    ] = None
    dependency_seeds: Annotated[
        tuple[SeedReference, ...] | None, describe_field("The id, root_id and revision of the seeds of those rows")
    ] = None

    @property
    def lineage(self) -> tuple[str, ...]:
        """The ids of this row and of every row that it derives from. Excluding any of them excludes this row."""
        return self.root_id, *self.ancestors, *(self.dependency_ids or ()), self.id

    @classmethod
    def create_seed(cls, statement: str, answer: str, **fields: Any) -> Self:
        id = compute_problem_id(statement)
        return cls(
            id=id,
            root_id=id,
            origin=compute_hash("seed", id),
            statement=statement,
            answer=answer,
            evidence=Evidence.GIVEN,
            **fields,
        )

    def create_child(self, agent: str, engine: Engine, statement: str, answer: str, **fields: Any) -> "Problem":
        """Return a child that inherits `domain`, `subject` and `skills` unless `fields` overrides them."""
        inherited_fields = {"domain": self.domain, "subject": self.subject, "skills": self.skills}
        return Problem(
            id=compute_problem_id(statement),
            parent_id=self.id,
            root_id=self.root_id,
            depth=self.depth + 1,
            ancestors=(*self.ancestors, self.id),
            dependency_ids=self.dependency_ids,
            dependency_seeds=self.dependency_seeds,
            agent=str(agent),
            engine=engine,
            statement=statement,
            answer=answer,
            **inherited_fields | fields,
        )

    def with_difficulty(self, difficulty: float) -> Self:
        """Return a copy with `difficulty` clamped to its valid range, and the corresponding level."""
        difficulty = round(min(10.0, max(0.01, difficulty)), 3)
        return replace(self, difficulty=difficulty, level=compute_level(difficulty))
