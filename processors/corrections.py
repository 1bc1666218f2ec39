"""Decide whether a seed that is ingested again corrects the stored one."""

from collections.abc import Sequence

from ..schemas.outcomes import Verdict
from ..schemas.problem import Domain, Problem
from ..schemas.tables import get_file_name
from .grader import compare, grade


def get_label(seed: Problem) -> tuple[str, str | None, str | None]:
    """Return the fields of `seed` that a correction can change."""
    return seed.answer, seed.solution, seed.tests


def is_correction(seed: Problem, history: Sequence[Problem], is_stored: bool) -> bool:
    """Return whether `seed` replaces the newest revision in `history`, which is ordered oldest first.

    `is_stored` is whether that revision has a row in `problems`. A correction deletes the stored seed and its
    descendants, so an equivalent answer or another valid solution does not count as a correction.
    """
    current_revision = history[-1]
    # Ingesting an unchanged file again, as a resumed run does, must not undo a correction from another file.
    same_file_revisions = [
        revision for revision in history if get_file_name(revision.source) == get_file_name(seed.source)
    ]
    if any(get_label(revision) == get_label(seed) for revision in (current_revision, *same_file_revisions[-1:])):
        return False
    if not is_stored or Domain.CODE in (seed.domain, current_revision.domain):
        return True
    if not _are_equivalent(current_revision.answer, seed.answer, seed.statement):
        return True
    return (
        current_revision.solution is not None
        and grade(current_revision.answer, current_revision.solution, seed.statement) == Verdict.WRONG
    )


def _are_equivalent(first: str, second: str, statement: str) -> bool:
    """Compare in both directions, since the grader accepts a more precise answer for a rounded reference."""
    pairs = ((first, second), (second, first))
    return first == second or all(compare(*pair, statement) == Verdict.CORRECT for pair in pairs)
