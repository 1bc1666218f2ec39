"""Comparison of two quantities, including their units, multipliers, percent signs and degree signs."""

from fractions import Fraction

from msgspec.structs import replace

from ....schemas.outcomes import Verdict
from ..evaluation.equivalence import approximate_constant, check_equivalence
from ..evaluation.time_budget import TimeBudget
from ..parsing.answer_types import Quantity
from ..parsing.expression import (
    PI,
    Expression,
    build_product,
    convert_to_radians,
    get_variables,
    replace_subtrees,
    walk_tree,
)
from ..parsing.units import DEGREE, PERCENT, RADIAN, UNITS, Unit, are_compatible, are_convertible
from ..question import Question
from ..verdicts import WRONG, combine_any
from .rounding import compare_rounded

# A reference and an answer, expressed in the same unit.
_QuantityPair = tuple[Quantity, Quantity]

# Quantities that are followed by different words of one set are unequal, as `5 km north` and `5 km south` are.
_EXCLUSIVE_WORD_SETS = [
    {"north", "south", "east", "west"},
    {"increase", "decrease"},
    {"profit", "loss"},
    {"more", "fewer"},
    {"more", "less"},
    {"clockwise", "counterclockwise"},
    {"bc", "ad"},
]
# Conventional letters for an arbitrary integer, as in `kπ` and `nπ`, and for a constant of integration.
_INTERCHANGEABLE_PARAMETERS = (set("kmnt"), set("cCK"))


def compare_values(reference: Expression, answer: Expression, question: Question, budget: TimeBudget) -> Verdict:
    """Compare two expressions, allowing a renamed free parameter and using any positivity that `question` states."""
    expected_variables, actual_variables = get_variables(reference), get_variables(answer)
    if not expected_variables and not actual_variables:
        return check_equivalence(reference, answer, budget)
    missing_variables, extra_variables = expected_variables - actual_variables, actual_variables - expected_variables
    if question and len(missing_variables) == len(extra_variables) == 1:
        (missing_variable,), (extra_variable,) = missing_variables, extra_variables
        is_parameter = any({missing_variable, extra_variable} <= letters for letters in _INTERCHANGEABLE_PARAMETERS)
        if is_parameter and not question.uses_variable(extra_variable) and not question.uses_variable(missing_variable):
            answer = replace_subtrees(answer, {extra_variable: missing_variable})
    assume_positive = (
        question.matches_text(r"\b[a-z] ?> ?0|positive (?:real|integer|number)")
        and not question.matches_text("negative|< ?0")
        and not question.matches_text(r"\||absolute")
    )
    return check_equivalence(reference, answer, budget, assume_positive)


def compare_quantities(reference: Quantity, answer: Quantity, question: Question, budget: TimeBudget) -> Verdict:
    """Compare two quantities in a common unit. If their values differ, check whether one is the other rounded."""
    reference, answer = _resolve_letters(reference, answer, question), _resolve_letters(answer, reference, question)
    expected_words, actual_words = set(reference.trailing_words), set(answer.trailing_words)
    for words in _EXCLUSIVE_WORD_SETS:
        if expected_words & words and actual_words & words and not expected_words & actual_words & words:
            return WRONG
    if reference.multiplier != answer.multiplier:
        reference, answer = (
            _apply_multiplier(reference, answer, question),
            _apply_multiplier(answer, reference, question),
        )
    pairs = _convert_to_common_unit(reference, answer, question, budget)
    verdict = combine_any(compare_values(expected.value, actual.value, question, budget) for expected, actual in pairs)
    if verdict is WRONG:
        return combine_any(compare_rounded(expected, actual, question, budget) for expected, actual in pairs)
    return verdict


def _resolve_letters(quantity: Quantity, other: Quantity, question: Question) -> Quantity:
    """Decide from `question` and `other` whether the letters of `7 m` or `4mg` are a unit or variables."""
    if quantity.product_interpretation is not None:
        letters = get_variables(quantity.product_interpretation)
        are_variables = (
            all(map(question.uses_variable, letters))
            or (len(letters) == 2 and question.matches_text(r"^simplify \S+ \+"))
            or letters <= get_variables(other.value)
        )
        return Quantity(quantity.product_interpretation) if are_variables else quantity
    if quantity.unit_interpretation is None:
        return quantity
    letter, measurement = quantity.unit_interpretation
    is_variable = question.uses_variable(letter) or (
        letter in get_variables(other.value) and not other.unit_interpretation
    )
    if measurement.unit is None or is_variable:
        return quantity
    return measurement if other.unit or question.mentions_dimension(measurement.unit) else quantity


def _apply_multiplier(quantity: Quantity, other: Quantity, question: Question) -> Quantity:
    """Expand `6 million` to 6000000, unless `question` asks for a number of millions and `other` has no multiplier."""
    requests_multiples = question.matches_request(r"(?:in|many) (?:hundred|thousand|million|billion|trillion|dozen)")
    if quantity.multiplier == 1 or (requests_multiples and other.multiplier == 1):
        return quantity
    return _scale_quantity(quantity, Fraction(quantity.multiplier))


def _scale_quantity(quantity: Quantity, factor: Fraction) -> Quantity:
    value = quantity.value
    scaled_value = value * factor if isinstance(value, Fraction) else build_product(value, factor)
    return replace(quantity, value=scaled_value, decimal_places=None)


def _convert_to_common_unit(
    reference: Quantity, answer: Quantity, question: Question, budget: TimeBudget
) -> list[_QuantityPair]:
    """Return each interpretation of the two quantities in one unit. The list is empty if their units conflict."""
    expected_unit, actual_unit = reference.unit, answer.unit
    if expected_unit and actual_unit and are_compatible(expected_unit, actual_unit):
        return [(reference, answer)]
    if {expected_unit, actual_unit} == {PERCENT, None}:
        return _interpret_percentages(reference, answer, question, budget)
    if {expected_unit, actual_unit} in ({DEGREE, None}, {DEGREE, RADIAN}):
        return _interpret_angles(reference, answer, question)
    if actual_unit is None:
        return [(reference, answer)]
    expected_unit = expected_unit or question.requested_unit or _infer_currency_unit(actual_unit, question)
    if expected_unit is None:
        return [(reference, answer)]
    has_same_size = (expected_unit.dimension, expected_unit.size) == (actual_unit.dimension, actual_unit.size)
    if reference.unit is None and (has_same_size or are_compatible(expected_unit, actual_unit)):
        return [(reference, answer)]
    # If another unit is requested, conversion would accept `3 hours` for "How many minutes are in 3 hours?".
    may_convert = question.requested_unit in (None, actual_unit) or answer.is_compound
    if may_convert and are_convertible(expected_unit, actual_unit):
        return [(reference, _scale_quantity(answer, actual_unit.conversion_factor / expected_unit.conversion_factor))]
    return []


def _infer_currency_unit(actual_unit: Unit, question: Question) -> Unit | None:
    """Return the dollar if the answer is an amount of money and `question` mentions dollars but no cents."""
    is_in_dollars = (
        actual_unit.dimension == "dollars"
        and question.matches_text(r"\$\d|dollar")
        and not question.matches_text(r"\bcents?\b|¢")
    )
    return UNITS["dollar"] if is_in_dollars else None


def _interpret_percentages(
    reference: Quantity, answer: Quantity, question: Question, budget: TimeBudget
) -> list[_QuantityPair]:
    """Interpret `35%` as 35, as 0.35 or as both, depending on `question` and the magnitude of the other number."""
    magnitude = abs(approximate_constant(answer.value if reference.unit else reference.value, budget) or Fraction(1))
    may_be_proportion = magnitude <= 1 or (magnitude < 10 and magnitude.denominator > 1)
    may_be_percent = magnitude >= 1 and (not question or question.matches_text("%|per ?cent|rate|probab"))
    pairs = []
    if reference.unit or question.expects_percent or may_be_percent:
        pairs.append((reference, answer))
    if reference.unit and may_be_proportion:
        pairs.append((reference, _scale_quantity(answer, Fraction(100))))
    elif answer.unit and may_be_proportion and not question.expects_percent:
        pairs.append((reference, _scale_quantity(answer, Fraction(1, 100))))
    return pairs


def _interpret_angles(reference: Quantity, answer: Quantity, question: Question) -> list[_QuantityPair]:
    """Interpret a pair in which one quantity is in degrees, and the other is in radians or has no unit."""
    other = answer if reference.unit == DEGREE else reference
    requested_unit = question.requested_unit if question.requested_unit in (DEGREE, RADIAN) else None
    if other.unit != RADIAN and PI not in walk_tree(other.value):
        return [] if requested_unit == RADIAN else [(reference, answer)]
    if requested_unit:
        return [(reference, answer)] if requested_unit == DEGREE and other.unit is None else []
    expected, actual = (
        Quantity(convert_to_radians(angle.value)) if angle.unit == DEGREE else angle for angle in (reference, answer)
    )
    return [(expected, actual)]
