"""Three-valued logic on verdicts."""

from collections.abc import Iterable

from ...schemas.outcomes import Verdict

CORRECT, WRONG, UNKNOWN = Verdict.CORRECT, Verdict.WRONG, Verdict.UNKNOWN


def to_verdict(is_correct: bool) -> Verdict:
    return CORRECT if is_correct else WRONG


def combine_all(verdicts: Iterable[Verdict]) -> Verdict:
    """Return the conjunction: `WRONG` if any verdict is, else `UNKNOWN` if any is, else `CORRECT`. Short-circuits."""
    return _combine_verdicts(verdicts, short_circuit_verdict=WRONG, default=CORRECT)


def combine_any(verdicts: Iterable[Verdict]) -> Verdict:
    """Return the disjunction: `CORRECT` if any verdict is, else `UNKNOWN` if any is, else `WRONG`. Short-circuits."""
    return _combine_verdicts(verdicts, short_circuit_verdict=CORRECT, default=WRONG)


def _combine_verdicts(verdicts: Iterable[Verdict], short_circuit_verdict: Verdict, default: Verdict) -> Verdict:
    result = default
    for verdict in verdicts:
        if verdict is short_circuit_verdict:
            return verdict
        if verdict is UNKNOWN:
            result = UNKNOWN
    return result
