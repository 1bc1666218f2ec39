"""Writes the hinted child of a problem. Along a lineage, the hint length is found by bisection."""

from random import Random
from typing import NamedTuple

from ....schemas.outcomes import Rejection, RejectionReason, Verdict
from ....schemas.problem import HINT_STRATEGY, Agent, Domain, Engine, Problem
from ....schemas.text import MAX_STATEMENT_CHARS, compute_problem_id
from ...grader import grade
from ...text.derived_statements import append_hint, split_hint
from ..worked_solution import append_closing_line, derive_evidence, get_solution_text
from .maths import find_maths_cuts
from .programs import find_program_cuts, get_program_solution

_MAX_DIFFICULTY_REDUCTION = 0.8  # by a hint that is the whole solution


class Hint(NamedTuple):
    statement: str  # the unhinted statement, followed by the hint
    fraction: float  # of the characters of `solution`
    solution: str


def can_hint(problem: Problem) -> bool:
    """Return whether `problem` has a solution to take a hint from. `write_hint` may still find no safe prefix."""
    if problem.hint_fraction is None and split_hint(problem.statement)[1]:
        return False  # an exported hinted row that was ingested as a seed
    return bool(problem.solution or (problem.domain == Domain.CODE and problem.answer))


def list_hints(problem: Problem) -> list[Hint]:
    """Return every safe hint for `problem`, shortest first. A hinted row has the same ones as its ancestor."""
    statement = split_hint(problem.statement)[0]
    if problem.domain == Domain.CODE:
        solution = get_program_solution(problem)
        cuts = find_program_cuts(statement, solution, problem.tests or "")
    else:
        solution = get_solution_text(problem)
        if solution and grade(problem.answer, solution, statement) != Verdict.CORRECT:
            solution = append_closing_line(solution, problem.answer)
        cuts = find_maths_cuts(statement, problem.answer, solution)
    hints = []
    for offset, suffix, _ in cuts:
        hinted_statement = append_hint(statement, solution[:offset] + suffix)
        if len(hinted_statement) > MAX_STATEMENT_CHARS:
            break
        hints.append(Hint(hinted_statement, offset / len(solution), solution))
    return hints


def write_hint(agent: str, parent: Problem, rng: Random) -> Problem | Rejection:
    """Return `parent` with a longer hint if `agent` is `reduce`, and otherwise with a shorter one.

    The new length is near the middle of those that no ancestor has ruled out.
    """
    if not can_hint(parent):
        return Rejection(RejectionReason.NO_REWRITE, "the parent has no worked solution to take a hint from")
    hints = list_hints(parent)
    is_longer = agent == Agent.REDUCE
    current_fraction = parent.hint_fraction or 0.0
    if is_longer:
        candidates = [hint for hint in hints if hint.fraction > current_fraction]
    else:
        candidates = [hint for hint in reversed(hints) if hint.fraction < current_fraction]
    untried_hints = []
    for hint in candidates:
        if compute_problem_id(hint.statement) in parent.ancestors:
            break
        untried_hints.append(hint)
    if not untried_hints:
        if hints:
            return Rejection(RejectionReason.NO_REWRITE, f"no untried hint is {'longer' if is_longer else 'shorter'}")
        return Rejection(RejectionReason.NO_REWRITE, "every hint would reveal the answer or leave nothing to do")
    margin = len(untried_hints) // 3
    return create_hinted_child(agent, parent, rng.choice(untried_hints[margin : len(untried_hints) - margin]))


def create_hinted_child(agent: str, parent: Problem, hint: Hint) -> Problem:
    """Return the child of `parent` with `hint`. It keeps the whole solution, so it is a complete response."""
    child = parent.create_child(
        agent,
        Engine.EXACT,
        hint.statement,
        parent.answer,
        solution=hint.solution,
        tests=parent.tests,
        checker=parent.checker,
        evidence=derive_evidence([parent]),
        strategy=HINT_STRATEGY,
        hint_fraction=hint.fraction,
        source="exact",
    )
    if parent.difficulty is None:
        return child
    factor = get_difficulty_factor(hint.fraction) / get_difficulty_factor(parent.hint_fraction)
    return child.with_difficulty(parent.difficulty * factor)


def get_difficulty_factor(hint_fraction: float | None) -> float:
    """Return the difficulty of a hinted problem relative to the unhinted one."""
    return 1 - _MAX_DIFFICULTY_REDUCTION * (hint_fraction or 0.0)
