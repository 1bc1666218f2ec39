"""Property tests: equivalent notations are accepted, nearby values are rejected, and no input raises."""

import random
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from funicular.processors.grader import compare, final_answer, grade
from funicular.schemas.outcomes import Verdict

deterministic_settings = settings(derandomize=True, deadline=None, database=None, max_examples=200)
fractions = st.builds(Fraction, st.integers(-(10**7), 10**7), st.sampled_from([1, 1, 2, 3, 4, 7, 8, 25, 99]))
RESPONSE_TEMPLATES = [
    "So $\\boxed{{{}}}$.",
    "The answer is ${}$.",
    "**Final answer:** \\({}\\)",
    "<think>1?</think>It is ${}$.",
]
TOKENS = r"""\boxed{ \frac \sqrt \text{ \left( \right] \{ \} { } ( ) [ ] $ $$ \( \) \[ \] ^ _ ! % ° : , ; . = < \le \pm
\cup | & \\ \begin{pmatrix} \end{pmatrix} \sin \log \binom \sum \int \infty \pi \overline
0 1 7 25 3.5 1,000 2:30 x n e i f( A (B) cm m
million half twenty first and or not is answer: Yes **  <think> </think> ####
² ½ √ − ٣ ① \max \lfloor \rfloor \approx - + * / ... So Wait, """.split()  # noqa: SIM905
token_sequences = st.lists(st.sampled_from([*TOKENS, " ", " ", "\n"]), max_size=14).map("".join)


def generate_notations(value):
    """Yield different ways to write the fraction `value`."""
    sign, magnitude = "-" * (value < 0), abs(value)
    numerator, denominator = magnitude.numerator, magnitude.denominator
    yield f"{sign}\\frac{{{numerator}}}{{{denominator}}}"
    yield f"{sign}{3 * numerator}/{3 * denominator}"
    yield f"\\dfrac{{{sign}{numerator:,}}}{{{denominator}}}"
    if denominator == 1:
        yield from (f"{sign}{numerator:,}", f"{sign}{numerator}.00", f"{sign}0{numerator}")
        yield f"{sign}{numerator:,}".replace(",", "{,}")
    elif numerator > denominator:
        yield f"{sign}{numerator // denominator}\\frac{{{numerator % denominator}}}{{{denominator}}}"
    if 1000 % denominator == 0:
        yield f"{sign}{magnitude * 1000} \\times 10^{{-3}}"


@deterministic_settings
@given(fractions, st.sampled_from(RESPONSE_TEMPLATES))
def test_every_notation_of_number_is_accepted(value, template):
    for notation in generate_notations(value):
        assert grade(str(value), template.format(notation)) is Verdict.CORRECT
        assert compare(notation, str(value)) is Verdict.CORRECT


@deterministic_settings
@given(fractions.filter(bool))
def test_every_notation_of_nearby_value_is_rejected(value):
    for wrong_value in (-value, value + 1, value * 10, value / 100, value + Fraction(1, 10**12)):
        for notation in generate_notations(wrong_value):
            assert compare(str(value), notation) is Verdict.WRONG


def generate_expression(rng, depth=3):
    x, y = sympy.symbols("x y")
    if depth == 0:
        return rng.choice([x, y, sympy.pi, sympy.sqrt(rng.choice([2, 3, 12])), sympy.Rational(rng.randint(1, 9), 4)])
    left, right = generate_expression(rng, depth - 1), generate_expression(rng, depth - 1)
    return rng.choice([left + right, left - 2 * right, left * right, left**2 + right, left / (right**2 + 1)])


@pytest.mark.parametrize("seed", range(40))
def test_expression_equals_its_rewrites_but_not_perturbed_rewrites(seed):
    expression = generate_expression(random.Random(seed))
    reference = sympy.latex(expression)
    for rewrite in (sympy.expand(expression), sympy.together(expression)):
        assert compare(reference, sympy.latex(rewrite)) is Verdict.CORRECT
        assert compare(reference, str(rewrite)) is Verdict.CORRECT
        assert compare(reference, sympy.latex(rewrite + sympy.Rational(1, 10**30))) is Verdict.WRONG


@deterministic_settings
@given(st.lists(st.integers(-99, 99), min_size=2, max_size=6, unique=True))
def test_order_matters_in_tuple_but_not_in_list(values):
    list_text, reversed_text = (", ".join(map(str, order)) for order in (values, values[::-1]))
    assert compare(list_text, reversed_text) is Verdict.CORRECT
    assert compare(f"({list_text})", f"({reversed_text})") is Verdict.WRONG
    assert compare(list_text, reversed_text.partition(", ")[2]) is Verdict.WRONG


@deterministic_settings
@given(
    st.integers(-50, 50),
    st.integers(1, 50),
    st.sampled_from(["()", "[]", "(]", "[)"]),
    st.sampled_from(["()", "[]", "(]", "[)"]),
)
def test_interval_equals_inequality_only_if_strictness_matches(low, width, brackets, inequality_brackets):
    low_sign, high_sign = ("<" if bracket in "()" else "\\le" for bracket in inequality_brackets)
    interval = f"{brackets[0]}{low}, {low + width}{brackets[1]}"
    verdict = compare(interval, f"{low} {low_sign} x {high_sign} {low + width}")
    assert verdict is (Verdict.CORRECT if brackets == inequality_brackets else Verdict.WRONG)


@settings(deterministic_settings, max_examples=600)
@given(token_sequences | st.text(max_size=40), token_sequences | st.text(max_size=40), st.none() | token_sequences)
def test_arbitrary_text_gets_verdict_and_equals_itself(reference, response, question):
    assert grade(reference, response, question) in Verdict
    assert compare(reference, response, question) in Verdict
    assert grade("918273", response, question) is not Verdict.CORRECT
    assert final_answer(response, question) != ""
    if reference.strip():
        assert compare(reference, reference, question) is Verdict.CORRECT
