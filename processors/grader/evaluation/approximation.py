"""The test of whether a decimal is a correctly rounded approximation of an exact value."""

from fractions import Fraction

from ..parsing.answer_types import Quantity
from ..parsing.units import PERCENT
from .equivalence import approximate_constant
from .time_budget import TimeBudget


def is_rounding_of(decimal: Quantity, exact: Quantity, budget: TimeBudget) -> bool:
    """Return whether `decimal` differs from `exact` by at most half a unit in its last decimal place."""
    if not (decimal.decimal_places and isinstance(decimal.value, Fraction)):
        return False
    value = approximate_constant(exact.value, budget)
    is_percentage = decimal.unit == PERCENT and exact.unit is None and abs(decimal.value) > 1 > abs(value or 0)
    scale = 100 if is_percentage else 1
    return value is not None and abs(scale * value - decimal.value) <= Fraction(1, 2 * 10**decimal.decimal_places)
