"""A seed's own statement and solution, and the numbers in it that can safely be changed or hidden."""

import re
from functools import lru_cache

from msgspec import Struct, field

from .ambiguity import is_unambiguous
from .arithmetic import get_leaves
from .numerals import Numeral, NumeralKind
from .questions import Question, parse_question
from .solution_trace import SolutionTrace, trace_solution

# A number in one of these contexts is a label, a back-reference or a constant, so its value cannot be replaced.
_FIXED_NUMBER_PREFIX = re.compile(
    r"(?:\b(?:the|these|those|all|first|last|next|other|remaining|an?|his|her|their|its|every|grade|size|of|between"
    r"|number|day|level|top|final|past) \$?|[-/#:\w])$",
    re.IGNORECASE,
)
_FIXED_NUMBER_SUFFIX = re.compile(
    r"[-/:\w]| (?:and a|hundred|thousand|million|dozen|legs|wheels|sides|quarters|days (?:a|per|each|every|in a) week"
    r"|days in|months in|weeks in|hours in|minutes in|inches in|to \d|out of|by \d|degrees|x\b)"
)
_ENUMERATION_CUE = re.compile(
    r"\b(?:first|second|third|fourth|fifth|last|rest|others?|another|one of|\w+day|remaining)\b|:", re.IGNORECASE
)

_cached_trace_solution = lru_cache(maxsize=4096)(trace_solution)
_cached_is_unambiguous = lru_cache(maxsize=4096)(is_unambiguous)
_cached_parse_question = lru_cache(maxsize=4096)(parse_question)


class SeedText(Struct, frozen=True, omit_defaults=True):
    """A seed's text, possibly with substitutions. `solution` keeps its calculator annotations."""

    statement: str
    solution: str
    has_new_values: bool = field(default=False, name="revalued")  # `name` is the key in the `graph` column

    @property
    def trace(self) -> SolutionTrace | None:
        return _cached_trace_solution(self.statement, self.solution)

    @property
    def question(self) -> Question | None:
        return _cached_parse_question(self.statement, self.solution)

    @property
    def is_reusable(self) -> bool:
        """Whether a child may contain this text: the statement is unambiguous, and the trace is complete."""
        trace = self.trace
        return bool(trace and trace.is_complete and _cached_is_unambiguous(self.statement))


def find_replaceable_givens(seed_text: SeedText) -> dict[str, Numeral]:
    """Return, by leaf name, the numerals that have one known role in the solution and no other meaning."""
    trace, statement = seed_text.trace, seed_text.statement
    if trace is None or not seed_text.is_reusable:
        return {}
    leaf_names = {leaf.name for leaf in get_leaves(trace.tree)}
    return {
        f"g{index}": numeral
        for index, numeral in enumerate(trace.numerals)
        if f"g{index}" in leaf_names
        and numeral.kind is NumeralKind.PLAIN
        and numeral.value not in (0, 1, 2)
        and trace.source_counts[numeral.value] == 1
        and not _FIXED_NUMBER_PREFIX.search(statement[max(0, numeral.start - 12) : numeral.start])
        and not _FIXED_NUMBER_SUFFIX.match(statement, numeral.end)
        and not _is_enumerated(statement, numeral)
    }


def _is_enumerated(statement: str, numeral: Numeral) -> bool:
    """Return whether `statement` may list what `numeral` counts, as in "3 sons: Al, Bo and Cy" or "the third day"."""
    if numeral.value > 7 or statement[numeral.start - 1 : numeral.start] == "$":
        return False
    return bool(_ENUMERATION_CUE.search(statement) or re.match(r" \w+(?:,| -) [A-Z]", statement[numeral.end :]))


def replace_numeral_with_variable(statement: str, numeral: Numeral, variable: str) -> str | None:
    """Return `statement` with `variable` instead of `numeral`, or None if the result would be unnatural English."""
    prefix, suffix = statement[: numeral.start], statement[numeral.end :]
    if prefix.endswith("$"):
        prefix, variable = prefix[:-1], f"{variable} dollars"
        if not re.match(r"[.,]| (?:each|per|an?|for|on|and|in|to|from|more|less|at|every|apiece)\b", suffix):
            return None
    elif not re.match(r" (?!(?:hour|minute|day|week|month|year|foot|inch|mile|pound|ounce|gallon)\b)[a-z]", suffix):
        return None
    return None if re.search(r"(?:^|[.!] )$|[£€]$", prefix) else prefix + variable + suffix
