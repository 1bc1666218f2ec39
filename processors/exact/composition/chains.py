"""A row as a chain of one or more problems, and the concatenation of two chains."""

import re
from functools import lru_cache
from random import Random
from typing import NamedTuple, Self

from msgspec.structs import replace

from ....schemas.problem import Domain, Problem
from ...text.derived_statements import join_problems, join_sections, split_hint, split_problems, split_sections
from ...text.maths_spans import find_maths_spans
from ..notation import find_numbers
from ..worked_solution import append_closing_line, get_solution_text, remove_boxes, remove_closing_line
from .answers import NumericAnswer, can_guess_answer, read_link_answer
from .givens import Given, find_givens
from .labels import has_doubtful_label
from .links import describe_link, explain_link, find_link, select_variable

# These would be confused with the chain's own headings and links.
_RESERVED_WORDING = re.compile(r"\bproblem \d|\b(?:previous|preceding) (?:answer|problem)|TNYWR", re.IGNORECASE)
# STEER analyses a problem as a parent, again for each of its requests, and again as a component.
_CACHE_SIZE = 4096
_read_cached_answer = lru_cache(_CACHE_SIZE)(read_link_answer)
_find_cached_givens = lru_cache(_CACHE_SIZE)(find_givens)
_has_cached_doubtful_label = lru_cache(_CACHE_SIZE)(has_doubtful_label)


class Chain(NamedTuple):
    component_ids: tuple[str, ...]
    statements: tuple[str, ...]
    solutions: tuple[str, ...]  # with no final answer declared; empty unless every problem has one
    answer: str  # of the last problem

    @classmethod
    def from_problem(cls, problem: Problem) -> Self | None:
        """Return the chain that `problem` consists of, or None if it cannot be a part of one."""
        if problem.domain != Domain.MATH or problem.checker is not None or split_hint(problem.statement)[1]:
            return None
        solution = remove_closing_line(get_solution_text(problem))
        if problem.component_ids:
            statements = tuple(split_problems(problem.statement))
            return cls(problem.component_ids, statements, tuple(split_sections(solution)), problem.answer)
        if _RESERVED_WORDING.search(f"{problem.statement} {solution}"):
            return None
        if _has_cached_doubtful_label(replace(problem, reasoning=None)):  # the cache must not keep a long text
            return None
        solutions = (remove_boxes(solution),) if solution else ()
        return cls((problem.id,), (problem.statement,), solutions, problem.answer)

    def read_answer(self) -> NumericAnswer | None:
        """Return the last answer, if another problem can follow it."""
        return _read_cached_answer(self.statements[-1], self.answer)

    def find_first_givens(self) -> list[Given]:
        """Return the numbers in the first problem that can depend on a problem before it."""
        if can_guess_answer(self.statements[-1], self.answer):
            return []
        givens = _find_cached_givens(self.statements[0], self.solutions[0] if self.solutions else None)
        answer_numbers = find_numbers(self.answer) if givens else []
        return [given for given in givens if given.value not in answer_numbers]

    def render_statement(self) -> str:
        return join_problems(self.statements)

    def render_solution(self) -> str | None:
        return append_closing_line(join_sections(self.solutions), self.answer) if self.solutions else None


def concatenate_chains(first: Chain, second: Chain, rng: Random) -> Chain | None:
    """Return `first` followed by `second`, or None if no given of `second` can be linked to the answer of `first`."""
    if (answer := first.read_answer()) is None:
        return None
    links = [(link, given) for given in second.find_first_givens() if (link := find_link(answer.value, given.value))]
    statement = second.statements[0]
    problem_text = " ".join((statement, *second.solutions[:1]))
    variable = select_variable(problem_text, " ".join((*first.statements, *second.statements)))
    if not links or variable is None:
        return None
    [(link, given)] = rng.choices(links, weights=[1 / link.cost for link, _ in links])

    uses_latex = any(find_maths_spans(statement))
    definition = describe_link(link, answer, f"${variable}$" if uses_latex else variable, rng)
    statement = statement[: given.start] + given.template.format(variable) + statement[given.end :]
    statements = (*first.statements, f"{definition} {statement}", *second.statements[1:])
    solutions = ()
    if first.solutions and second.solutions:
        step = explain_link(link, answer.value, variable, given.value, uses_latex)
        solutions = (*first.solutions, f"{step}\n{second.solutions[0]}", *second.solutions[1:])
    return Chain(first.component_ids + second.component_ids, statements, solutions, second.answer)
