"""Writes the composed child of a problem: its chain with one more problem at either end."""

from collections.abc import Sequence
from random import Random

from ....schemas.lineage import add_component, get_family_ids
from ....schemas.outcomes import Rejection, RejectionReason
from ....schemas.problem import COMPOSE_STRATEGY, Engine, Problem
from ....schemas.text import MAX_SOLUTION_CHARS, MAX_STATEMENT_CHARS
from ..worked_solution import derive_evidence
from .chains import Chain, concatenate_chains

_MAX_DIFFICULTY = 10
_DIFFICULTY_EXPONENT = 3  # two problems of equal difficulty give a chain that is about 26% harder
_MIN_DIFFICULTY_INCREASE = 0.002  # above the rounding in `with_difficulty`


def can_compose(problem: Problem) -> bool:
    """Return whether another problem can precede or follow `problem`."""
    chain = Chain.from_problem(problem)
    return chain is not None and bool(chain.read_answer() or chain.find_first_givens())


def compose_problems(agent: str, parent: Problem, components: Sequence[Problem], rng: Random) -> Problem | Rejection:
    """Return `parent` joined to the first of `components` that it can be linked with.

    The caller ensures that the student passed `components`, and that they are in the split of `parent`.
    """
    parent_chain = Chain.from_problem(parent)
    for component in components:
        component_chain = Chain.from_problem(component)
        # Two problems of one family can share their numbers, so one would reveal the other's given.
        if not parent_chain or not component_chain or get_family_ids(parent) & get_family_ids(component):
            continue
        chain = concatenate_chains(parent_chain, component_chain, rng)
        if chain := chain or concatenate_chains(component_chain, parent_chain, rng):
            return _create_composed_child(agent, parent, component, chain)
    if can_compose(parent):
        return Rejection(
            RejectionReason.NO_REWRITE, "no passed problem in the same split could be linked to the parent"
        )
    return Rejection(RejectionReason.NO_REWRITE, "the parent has neither a numeric answer nor a replaceable given")


def _create_composed_child(agent: str, parent: Problem, component: Problem, chain: Chain) -> Problem | Rejection:
    statement, solution = chain.render_statement(), chain.render_solution()
    if len(statement) > MAX_STATEMENT_CHARS or len(solution or "") > MAX_SOLUTION_CHARS:
        return Rejection(RejectionReason.NO_REWRITE, "a longer chain would exceed the size limit of a problem")
    child = parent.create_child(
        agent,
        Engine.EXACT,
        statement,
        chain.answer,
        solution=solution,
        skills=tuple(dict.fromkeys(parent.skills + component.skills)),
        evidence=derive_evidence([parent, component]),
        strategy=COMPOSE_STRATEGY,
        component_ids=chain.component_ids,
        source="exact",
    )
    child = add_component(child, component)
    if parent.difficulty is None:
        return child
    return child.with_difficulty(_combine_difficulties(parent.difficulty, component.difficulty or parent.difficulty))


def _combine_difficulties(first: float, second: float) -> float:
    """Return a difficulty above both arguments. It approaches the maximum as a chain grows."""
    higher = max(first, second)
    increase = (first**_DIFFICULTY_EXPONENT + second**_DIFFICULTY_EXPONENT) ** (1 / _DIFFICULTY_EXPONENT) - higher
    return higher + max(_MIN_DIFFICULTY_INCREASE, increase * (1 - higher / _MAX_DIFFICULTY))
