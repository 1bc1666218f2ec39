from fractions import Fraction

import pytest

from funicular.processors.exact.tasks import formatting

HALF = Fraction(1, 2)


@pytest.mark.parametrize(
    ("function_name", "arguments", "expected"),
    [
        ("format_number", [-HALF], r"-\frac{1}{2}"),
        ("format_power", [-2, 5], "(-2)^{5}"),
        ("format_power", [HALF, "n"], r"\left(\frac{1}{2}\right)^{n}"),
        ("format_square_root", [Fraction(12, 25)], r"\frac{2\sqrt{3}}{5}"),
        ("format_sum", [[3, -4, "x"]], "3 - 4 + x"),
        ("format_product", [[3, -4]], r"3 \cdot (-4)"),
        ("format_polynomial", [[5, -1, 0, 2]], "2x^{3} - x + 5"),
        ("format_polynomial", [[0]], "0"),
        ("format_factorization", [{5: 1, 2: 3, 7: 0}], r"2^{3} \cdot 5"),
        ("format_set", [[1, 2]], r"\{1, 2\}"),
        ("format_matrix", [[[1, 2], [3, 4]]], r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}"),
        ("format_math_list", ["abc", "or"], "$a$, $b$ or $c$"),
        ("format_count", [1, "coin"], "1 coin"),
        ("format_count", [0, "die", "dice"], "0 dice"),
        ("format_ordinal", [112], "112th"),
    ],
)
def test_formatting(function_name, arguments, expected):
    assert getattr(formatting, function_name)(*arguments) == expected
