"""Replaces the numbers in a seed's text, and recomputes its solution."""

import random
import re
from fractions import Fraction
from itertools import pairwise

from .arithmetic import Number, evaluate_tree, get_leaves, iterate_operations, normalize_number
from .numerals import Numeral, NumeralKind, find_numerals, format_numeral, replace_numbers
from .seed_text import SeedText, find_replaceable_givens
from .solution_trace import SolutionTrace

_MAX_ATTEMPTS = 24
_GRANULARITIES = (1000, 100, 10, 5, 1, Fraction(1, 4), Fraction(1, 20), Fraction(1, 100))
# A value in one of these units is never increased, because it could become implausible (25 hours a day).
_BOUNDED_UNIT = re.compile(r" (?:hours|days|months|weeks|minutes|years|feet|inches|pounds|cents|miles per|mph)")


def substitute_values(seed_text: SeedText, rng: random.Random, *, only_smaller: bool = False) -> SeedText | None:
    """Return `seed_text` with new values for its replaceable givens, or None if no attempt finds valid ones.

    Every value keeps its type (integer or cents) and its rank among the others, so that every comparison that the
    statement makes or assumes stays true.
    """
    trace, givens = seed_text.trace, _find_traceable_givens(seed_text)
    if trace is None or not givens:
        return None
    operations = list(dict.fromkeys(iterate_operations(trace.tree)))
    old_results = [evaluate_tree(operation) for operation in operations]
    for attempt in range(_MAX_ATTEMPTS):
        names = list(givens)
        if attempt >= _MAX_ATTEMPTS // 2:  # changing only one or two givens satisfies the constraints more often
            names = rng.sample(names, min(len(names), 1 + attempt % 2))
        overrides = {name: _sample_nearby_value(seed_text.statement, givens[name], only_smaller, rng) for name in names}
        replacements = {givens[name].value: value for name, value in overrides.items()}
        if 1 in replacements.values() or all(
            old_value == replacement_value for old_value, replacement_value in replacements.items()
        ):
            continue
        for operation, old_result in zip(operations, old_results, strict=True):
            new_result = evaluate_tree(operation, overrides)
            if not _is_valid_result(new_result, old_result):
                break
            replacements[old_result] = new_result
        else:
            if _is_order_preserved(trace, replacements):
                return _apply_replacements(seed_text, [givens[name] for name in names], replacements)
    return None


def _find_traceable_givens(seed_text: SeedText) -> dict[str, Numeral]:
    """Return the replaceable givens whose dependent results can all be located in the solution text by value alone."""
    trace, givens = seed_text.trace, find_replaceable_givens(seed_text)
    if trace is None or not givens:
        return {}
    numerals = find_numerals(seed_text.solution)
    if any(numeral.value not in trace.source_counts and numeral.kind is NumeralKind.PLAIN for numeral in numerals):
        return {}
    values_in_words = {numeral.value for numeral in numerals if seed_text.solution[numeral.start].isalpha()}
    for operation in set(iterate_operations(trace.tree)):
        value = evaluate_tree(operation)
        if trace.source_counts[value] > 1 or value in values_in_words or value == 1 or (value * 100).denominator != 1:
            for leaf in get_leaves(operation):
                givens.pop(leaf.name, None)
    return {name: numeral for name, numeral in givens.items() if numeral.value not in values_in_words}


def _sample_nearby_value(statement: str, numeral: Numeral, only_smaller: bool, rng: random.Random) -> Number:
    """Return a value with about the magnitude of `numeral`, and the same granularity."""
    value = numeral.value
    granularity = next(
        (unit for unit in _GRANULARITIES if value % unit == 0 and (value >= 4 * unit or unit == 1)), None
    )
    if granularity is None:
        return value
    multiple = int(value / granularity)
    low = -(-multiple * (2 if only_smaller else 3) // 5)
    high = multiple if only_smaller or _BOUNDED_UNIT.match(statement, numeral.end) else -(-multiple * 7 // 5)
    new_value = normalize_number(rng.randint(low, high) * granularity)
    return new_value if isinstance(new_value, int) == isinstance(value, int) else value


def _is_valid_result(new_result: Number, old_result: Number) -> bool:
    """Return whether `new_result` is unchanged, or else positive, not 1, and of the type of `old_result`."""
    if new_result == old_result:
        return True
    max_denominator = 1 if isinstance(old_result, int) else 100
    return new_result > 0 and new_result != 1 and (new_result * max_denominator).denominator == 1


def _is_order_preserved(trace: SolutionTrace, replacements: dict[Number, Number]) -> bool:
    new_values = [replacements.get(value, value) for value in sorted(trace.source_counts)]
    return all(low < high for low, high in pairwise(new_values))


def _apply_replacements(
    seed_text: SeedText, numerals: list[Numeral], replacements: dict[Number, Number]
) -> SeedText | None:
    """Return the text with `replacements` applied, or None unless it re-executes to the expected answer."""
    statement = seed_text.statement
    for start, end, value, *_ in sorted(numerals, key=lambda numeral: -numeral.start):
        statement = statement[:start] + format_numeral(replacements[value], statement[start:end]) + statement[end:]
    solution = replace_numbers(seed_text.solution, lambda value: replacements.get(value, value))
    new_text = SeedText(statement, solution, has_new_values=True)
    old_trace, new_trace = seed_text.trace, new_text.trace
    if old_trace and new_trace and new_trace.is_complete and new_trace.answer == replacements[old_trace.answer]:
        return new_text
    return None
