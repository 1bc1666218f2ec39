"""The passed problems from which a composition request takes its components."""

import math
from collections.abc import Callable, Iterator, Set
from itertools import islice
from random import Random
from typing import NamedTuple

from ....schemas.lineage import get_family_ids
from ....schemas.problem import Problem
from .answers import parse_number
from .chains import Chain

_CAPACITY = 2000  # for each split
_MAX_SAMPLE_SIZE = 200
_CANDIDATE_COUNT = 6  # more would match the parent better, but would reuse the same few problems
_COMPONENTS_PER_REQUEST = 2
_MAX_ANALYSES_PER_REQUEST = 3  # unless too few components are found; each costs as much CPU as a whole rewrite


class ComponentPool:
    """Holds the most recently passed problems with numeric answers, separately for the train and test splits."""

    def __init__(self, is_test: Callable[[str], bool]) -> None:
        """`is_test` returns whether the family with a given `root_id` is in the test split."""
        self._is_test = is_test
        self._problems_by_split: dict[bool, dict[str, Problem]] = {False: {}, True: {}}
        self._roles_by_id: dict[str, _Roles] = {}  # of the problems in the pool that have been analysed

    def update_problem(self, problem: Problem, has_passed: bool) -> None:
        """Record the newest diagnosis of `problem`."""
        if problem.dependency_ids or problem.hint_fraction is not None or parse_number(problem.answer) is None:
            return
        problems = self._problems_by_split[self._is_test(problem.root_id)]
        problems.pop(problem.id, None)
        self._roles_by_id.pop(problem.id, None)
        if has_passed:
            problems[problem.id] = problem
            if len(problems) > _CAPACITY:
                self._remove_problem(problems, next(iter(problems)))

    def remove_problems(self, withdrawn_ids: Set[str]) -> None:
        """Remove the problems in `withdrawn_ids`, and their descendants."""
        for problems in self._problems_by_split.values():
            for problem in list(problems.values()):
                if not withdrawn_ids.isdisjoint(problem.lineage):
                    self._remove_problem(problems, problem.id)

    def sample_components(self, parent: Problem, random_seed: int) -> tuple[Problem, ...]:
        """Return a few problems that can be linked with `parent`, from its split and from other families."""
        family_ids = get_family_ids(parent)
        splits = set(map(self._is_test, family_ids))
        if len(splits) > 1 or (parent_chain := Chain.from_problem(parent)) is None:
            return ()
        can_precede = bool(parent_chain.find_first_givens())
        if not can_precede and parent_chain.read_answer() is None:
            return ()
        problems = list(self._problems_by_split[splits.pop()].values())
        sample = islice(_shuffle_lazily(problems, Random(random_seed)), _MAX_SAMPLE_SIZE)
        candidates, analysis_count = list[Problem](), 0
        for problem in (problem for problem in sample if problem.root_id not in family_ids):
            if (roles := self._roles_by_id.get(problem.id)) is None:
                if analysis_count >= _MAX_ANALYSES_PER_REQUEST and len(candidates) >= _COMPONENTS_PER_REQUEST:
                    continue
                roles = self._roles_by_id[problem.id] = _find_roles(problem)
                analysis_count += 1
            # A component needs a link answer, so that the chain can be extended again.
            if roles.has_link_answer and (can_precede or roles.has_given):
                candidates.append(problem)
                if len(candidates) == _CANDIDATE_COUNT:
                    break
        nearest = sorted(candidates, key=lambda problem: _measure_distance(parent, problem))
        return tuple(nearest[:_COMPONENTS_PER_REQUEST])

    def _remove_problem(self, problems: dict[str, Problem], problem_id: str) -> None:
        del problems[problem_id]
        self._roles_by_id.pop(problem_id, None)


class _Roles(NamedTuple):
    has_link_answer: bool
    has_given: bool


def _shuffle_lazily(problems: list[Problem], rng: Random) -> Iterator[Problem]:
    """Yield `problems` in random order, and overwrite the list. The caller usually needs only the first few."""
    for last_index in reversed(range(len(problems))):
        index = rng.randint(0, last_index)
        yield problems[index]
        problems[index] = problems[last_index]


def _find_roles(problem: Problem) -> _Roles:
    chain = Chain.from_problem(problem)
    if chain is None or chain.read_answer() is None:
        return _Roles(has_link_answer=False, has_given=False)
    return _Roles(has_link_answer=True, has_given=bool(chain.find_first_givens()))


def _measure_distance(parent: Problem, problem: Problem) -> tuple[bool, bool, int]:
    """Return a sort key that prefers a worked solution, then the subject of `parent`, then a similar difficulty."""
    ratio = problem.difficulty / parent.difficulty if problem.difficulty and parent.difficulty else 1
    return bool(parent.solution) and not problem.solution, problem.subject != parent.subject, int(abs(math.log2(ratio)))
