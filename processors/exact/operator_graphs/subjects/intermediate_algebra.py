"""Operators for powers, logarithms, series, polynomials, inequalities and functional equations."""

import math
from typing import NamedTuple

from .....schemas.problem import Strategy, Subject
from ..operators import OperatorRegistry, Step, increasing, literal, positive, require, signed
from ..values import Number, divide, is_integer, sqrt

operator = OperatorRegistry(Subject.INTERMEDIATE_ALGEBRA)


class Pair(NamedTuple):
    """Two numbers that are given by their sum and product."""

    total: Number
    product: Number


@operator(
    0.15,
    (increasing(2, 12), increasing(2, 7)),
    "$@a^{@n}$",
    "What is @a [[raised to the power|to the power of]] @n?",
    "Let $@f(x) = @a^x$. >> $@f(@n)$",
    "the value of $@x^{@n}$ [[when|at|for]] $@x = @a$",
    "[[Write|Express]] $@a^{@n}$ [[as a whole number|without an exponent|as a single integer]].",
    "[[A sequence is given by|Consider the sequence]] $t_i = @a^i$ for $i \\ge 1$. >> [[its @n# term|$t_{@n}$]]",
    "[[If|Given that]] $@x = @a$, [[what is $@x^{@n}$?|evaluate $@x^{@n}$.]]",
    "$@a^{@n} = @value$",
    "Let $@f(x) = @a^x$. >> $@f(@n) = @value$",
    "the [[graph of|curve]] $y = @a^x$ [[passes through|contains]] the point $(@n, @value)$",
    "the point $(@a, @value)$ lies on the [[graph of|curve]] $y = x^{@n}$",
)
def power(a: Number, n: int) -> Step:
    solution = "Multiply @n factors of $@a$: $" + r" \cdot ".join(["@a"] * n) + " = @value$."
    return Step(a**n, solution, is_suitable=a**n < 3000)


@operator(
    0.35,
    (literal(2, 10), increasing(4, 4096)),
    r"$\log_{@base} @n$",
    "the value of $@x$ [[for which|that satisfies]] $@base^{@x} = @n$",
    "[[Solve|Solve the equation]] $@base^{@x} = @n$ for the real number $@x$.",
    r"$\log_{@base} @n = @value$",
    r"the graph of $y = \log_{@base} x$ passes through the point $(@n, @value)$",
    harder_than=(power, Strategy.INVERSE),
    examples=sorted(
        ((b, b**e) for b in range(2, 11) for e in range(2, 11) if b**e <= 4096), key=lambda example: example[1]
    ),
)
def logarithm(base: int, n: int) -> Step:
    exponent = round(math.log(n, base))
    require(base**exponent == n)
    return Step(exponent, "Since $@base^{@value} = @n$, the exponent that we want is $@value$.")


@operator(
    1.3,
    (literal(2, 6), literal(2, 6), positive(2, 30)),
    r"the value of $x$ that satisfies $\log_{@base} x + \log_{@base} (x + @offset) = @n$",
    r"Solve $\log_{@base} (x + @offset) + \log_{@base} x = @n$.",
    r"$x = @value$ satisfies $\log_{@base} x + \log_{@base} (x + @offset) = @n$",
    harder_than=(logarithm, Strategy.EDGE_CASES),
    examples=[
        (base, n, base**n // x - x)
        for n in range(2, 7)
        for base in (2, 3, 4, 6)
        for x in range(2, 19)
        if base**n % x == 0 and 2 <= base**n // x - x <= 30
    ],
)
def logarithmic_equation(base: int, n: int, offset: int) -> Step:
    discriminant_root = sqrt(offset * offset + 4 * base**n)
    require(is_integer(discriminant_root))
    solution = (
        "Combining the logarithms gives $x(x + @offset) = @power$, whose roots are $@value$ and $@other$. "
        "A logarithm needs a positive argument, so only $x = @value$ works."
    )
    return Step(
        divide(discriminant_root - offset, 2), solution, power=base**n, other=divide(-discriminant_root - offset, 2)
    )


@operator(
    0.5,
    (positive(2, 12), signed(2, 5), literal(3, 7)),
    "A geometric [[sequence|progression]] has first term @a and common ratio @r. >> its @n# term",
    "A sequence starts with @a, and each later term is @r times the one before. >> the @n# term",
    harder_than=(power, Strategy.ABSTRACTION),
)
def geometric_term(a: Number, r: Number, n: int) -> Step:
    solution = r"Multiply the first term by the ratio @steps times: $@a \cdot @r^{@steps} = @value$."
    return Step(a * r ** (n - 1), solution, steps=n - 1)


@operator(
    0.9,
    (positive(2, 40), literal(2, 9)),
    r"the sum of the infinite geometric series with first term @a and common ratio $\frac{1}{@r}$",
    r"$\sum_{i=0}^{\infty} \frac{@a}{@r^i}$",
    harder_than=(geometric_term, Strategy.STATE_EXPLOSION),
)
def geometric_series(a: Number, r: int) -> Step:
    solution = r"Divide the first term by one minus the common ratio: $@a \div \left(1 - \frac{1}{@r}\right) = @value$."
    return Step(divide(a * r, r - 1), solution)


@operator(
    1.8,
    (positive(2, 9), signed(1, 9), literal(2, 7)),
    r"$\sum_{i=1}^{\infty} \frac{@a*i + @b}{@r^i}$",
    r"the sum of $\frac{@a*i + @b}{@r^i}$ over all positive integers $i$",
    harder_than=(geometric_series, Strategy.DIMENSIONALITY),
)
def weighted_series(a: Number, b: Number, r: int) -> Step:
    geometric_sum, weighted_sum = divide(1, r - 1), divide(r, (r - 1) ** 2)
    solution = (
        r"The geometric series $\sum_{i \ge 1} \frac{1}{@r^i}$ equals $@geometric$. Let $S = \sum_{i \ge 1} "
        r"\frac{i}{@r^i}$. "
        r"Subtracting term by term, $S - \frac{S}{@r} = @geometric$, so $S = @weighted$. "
        r"The whole sum is $@a \cdot @weighted + @b \cdot @geometric = @value$."
    )
    return Step(a * weighted_sum + b * geometric_sum, solution, geometric=geometric_sum, weighted=weighted_sum)


@operator(
    1.4,
    (literal(2, 9), increasing(12, 99)),
    r"$\sum_{i=@low}^{@n} \frac{1}{i(i + 1)}$",
    r"$\sum_{i=@low}^{@n} \frac{1}{i^2 + i}$",
    harder_than=(geometric_series, Strategy.THEOREM_DISGUISE),
)
def telescoping_sum(low: int, n: Number) -> Step:
    solution = (
        r"Each term equals $\frac{1}{i} - \frac{1}{i + 1}$, so all but the ends cancel, leaving "
        r"$\frac{1}{@low} - \frac{1}{@end} = @value$."
    )
    return Step(divide(1, low) - divide(1, n + 1), solution, end=n + 1)


@operator(
    0.65,
    (signed(1, 6), signed(1, 9), signed(1, 20), signed(2, 5)),
    "the remainder when $x^3 + @a*x^2 + @b*x + @c$ is divided by $x + @n$",
    "Let $P(x) = x^3 + @a*x^2 + @b*x + @c$. >> the remainder when $P(x)$ is divided by $x + @n$",
    "$x^3 + @a*x^2 + @b*x + @c$ leaves a remainder of @value when divided by $x + @n$",
    "Let $P(x) = x^3 + @a*x^2 + @b*x + @c$. >> dividing $P(x)$ by $x + @n$ leaves a remainder of @value",
    harder_than=(power, Strategy.THEOREM_DISGUISE),
)
def remainder_theorem(a: Number, b: Number, c: Number, n: Number) -> Step:
    solution = (
        "By the remainder theorem, it is the value at $x = @root$, which is $@cube + @square + @linear + @c = @value$."
    )
    return Step(c - b * n + a * n**2 - n**3, solution, root=-n, cube=-(n**3), square=a * n**2, linear=-b * n)


@operator(
    1.8,
    (positive(2, 15), literal(5, 12)),
    "A monic cubic polynomial $P$ satisfies $P(x) = @a*x$ for $x = 1$, $2$ and $3$. >> $P(@n)$",
    "The graph of a cubic polynomial $P$ with leading coefficient 1 meets the line $y = @a*x$ where $x$ is 1, 2 and 3. "
    ">> $P(@n)$",
    harder_than=(remainder_theorem, Strategy.INVERSE),
)
def cubic_through_line(a: Number, n: int) -> Step:
    product = math.perm(n - 1, 3)
    solution = (
        "The monic cubic $P(x) - @a*x$ has roots 1, 2 and 3, so it equals $(x - 1)(x - 2)(x - 3)$. "
        r"Hence $P(@n) = @product + @a \cdot @n = @value$."
    )
    return Step(product + a * n, solution, product=product)


@operator(
    2.7,
    (positive(2, 15), literal(5, 12)),
    "A monic polynomial $P$ of degree 4 satisfies $P(x) = @a*x$ for $x = 1$, $2$ and $3$. >> $P(@n) + P(@mirror)$",
    harder_than=(cubic_through_line, Strategy.DIMENSIONALITY),
)
def quartic_through_line(a: Number, n: int) -> Step:
    product = math.perm(n - 1, 3)
    solution = (
        "For some $r$, $P(x) = (x - 1)(x - 2)(x - 3)(x - r) + @a*x$. So $P(@n) = @product(@n - r) + @right$ and "
        r"$P(@mirror) = -@product(@mirror - r) + @left$. In the sum $r$ cancels, leaving $@product \cdot "
        r"@span + @constant = @value$."
    )
    template_values = {"mirror": 4 - n, "right": a * n, "left": a * (4 - n), "span": 2 * n - 4, "constant": 4 * a}
    return Step(product * (2 * n - 4) + 4 * a, solution, product=product, **template_values)


@operator(
    0,
    (positive(3, 15), signed(1, 20)),
    "The numbers $@x$ and $@y$ satisfy $@x + @y = @total$ and $@x@y = @product$.",
    "Two numbers $@x$ and $@y$ have sum @total and product @product.",
    "Suppose that $@x@y = @product$ and $@x + @y = @total$.",
    object_type=Pair,
)
def pair(total: Number, product: Number) -> Step:
    return Step(Pair(total, product), "", is_suitable=total * total > 4 * product)


@operator(
    0.3,
    (signed(1, 12), signed(1, 15)),
    "Let $@x$ and $@y$ be the [[roots|solutions]] of $t^2 + @b*t + @c = 0$.",
    "The polynomial $t^2 + @b*t + @c$ has roots $@x$ and $@y$.",
    harder_than=(pair, Strategy.THEOREM_DISGUISE),
    object_type=Pair,
)
def quadratic_roots(b: Number, c: Number) -> Step:
    solution = "By Vieta's formulas, $@x + @y = @total$ and $@x@y = @c$."
    return Step(Pair(-b, c), solution, is_suitable=b * b > 4 * c, total=-b)


@operator(
    0.45,
    (Pair,),
    r"$\frac{1}{@x} + \frac{1}{@y}$",
    "the sum of the reciprocals of $@x$ and $@y$",
    harder_than=(power, Strategy.ABSTRACTION),
)
def reciprocal_sum(numbers: Pair) -> Step:
    solution = r"Over a common denominator, $\frac{1}{@x} + \frac{1}{@y} = \frac{@x + @y}{@x@y} = @value$."
    return Step(divide(numbers.total, numbers.product), solution)


@operator(
    0.65,
    (Pair,),
    "$@x^2 + @y^2$",
    "the sum of the squares of $@x$ and $@y$",
    harder_than=(power, Strategy.ABSTRACTION),
)
def sum_of_squares(numbers: Pair) -> Step:
    solution = r"We have $@x^2 + @y^2 = (@x + @y)^2 - 2@x@y = @total^2 - 2 \cdot @product = @value$."
    return Step(numbers.total**2 - 2 * numbers.product, solution)


@operator(
    1.15,
    (Pair,),
    "$@x^3 + @y^3$",
    "the sum of the cubes of $@x$ and $@y$",
    harder_than=(sum_of_squares, Strategy.DIMENSIONALITY),
)
def sum_of_cubes(numbers: Pair) -> Step:
    solution = (
        r"We have $@x^3 + @y^3 = (@x + @y)^3 - 3@x@y(@x + @y) = @total^3 - 3 \cdot @product \cdot @total = @value$."
    )
    return Step(numbers.total**3 - 3 * numbers.product * numbers.total, solution)


@operator(1.7, (Pair,), "$@x^5 + @y^5$", harder_than=(sum_of_cubes, Strategy.STATE_EXPLOSION))
def sum_of_fifth_powers(numbers: Pair) -> Step:
    squares, cubes = sum_of_squares.compute(numbers).value, sum_of_cubes.compute(numbers).value
    solution = (
        "First, $@x^2 + @y^2 = (@x + @y)^2 - 2@x@y = @squares$ and $@x^3 + @y^3 = (@x + @y)^3 - 3@x@y(@x + "
        "@y) = @cubes$. "
        "Their product is $@x^5 + @y^5 + (@x@y)^2(@x + @y)$, so "
        r"$@x^5 + @y^5 = @squares \cdot @cubes - @product^2 \cdot @total = @value$."
    )
    return Step(squares * cubes - numbers.product**2 * numbers.total, solution, squares=squares, cubes=cubes)


@operator(
    2.0,
    (signed(1, 7), signed(1, 9), signed(1, 15)),
    "Let $r$, $s$ and $t$ be the three complex roots of $x^3 + @a*x^2 + @b*x + @c$. >> $r^3 + s^3 + t^3$",
    "the sum of the cubes of the three complex roots of $x^3 + @a*x^2 + @b*x + @c = 0$",
    "The polynomial $x^3 + @a*x^2 + @b*x + @c$ has complex roots $r$, $s$ and $t$. >> $r^3 + s^3 + t^3 = @value$",
    harder_than=(sum_of_cubes, Strategy.DIMENSIONALITY),
)
def cubic_power_sum(a: Number, b: Number, c: Number) -> Step:
    squares = a * a - 2 * b
    solution = (
        r"By Vieta's formulas the roots add up to $@total$, and their squares to $@total^2 - 2 \cdot @b = @squares$. "
        r"Each root satisfies $x^3 = @total*x^2 + @linear*x + @constant$. Adding the three equations gives "
        r"$@total \cdot @squares + @linear \cdot @total + 3 \cdot @constant = @value$."
    )
    has_distinct_roots = 18 * a * b * c - 4 * a**3 * c + a * a * b * b - 4 * b**3 != 27 * c * c
    return Step(
        -a * squares + a * b - 3 * c,
        solution,
        is_suitable=has_distinct_roots,
        total=-a,
        squares=squares,
        linear=-b,
        constant=-c,
    )


@operator(
    1.3,
    (positive(2, 16), positive(2, 50)),
    r"the [[minimum|least|smallest possible]] value of $@a*@x + \frac{@b}{@x}$ for $@x > 0$",
    r"Let $@x$ be a positive real number. >> the minimum of $\frac{@a*@x^2 + @b}{@x}$",
    r"Let $@f(x) = @a*x + \frac{@b}{x}$ for $x > 0$. >> the [[minimum|least]] value of $@f$ is @value",
    harder_than=(sum_of_squares, Strategy.EDGE_CASES),
)
def am_gm_minimum(a: Number, b: Number) -> Step:
    require(a > 0, b > 0)
    solution = (
        r"By the AM-GM inequality, $@a*@x + \frac{@b}{@x} \ge 2\sqrt{@product} = @value$, "
        "with equality when the two terms are equal."
    )
    return Step(sqrt(4 * a * b), solution, product=a * b)


@operator(
    1.8,
    (literal(2, 5), positive(3, 12), signed(1, 9)),
    "A function $@f$ satisfies $@f(x) + @a*@f(@total - x) = x^2$ for all real $x$. >> $@f(@n)$",
    harder_than=(remainder_theorem, Strategy.ABSTRACTION),
)
def functional_equation(a: int, total: Number, n: Number) -> Step:
    other_argument = total - n
    solution = (
        "Putting $x = @n$ gives $@f(@n) + @a*@f(@other) = @first$, and $x = @other$ gives "
        "$@f(@other) + @a*@f(@n) = @second$. Subtracting the first equation from @a times the second leaves "
        "$@left*@f(@n) = @right$, so $@f(@n) = @value$."
    )
    right = a * other_argument**2 - n**2
    template_values = {
        "other": other_argument,
        "first": n**2,
        "second": other_argument**2,
        "left": a * a - 1,
        "right": right,
    }
    return Step(divide(right, a * a - 1), solution, is_suitable=other_argument != n, **template_values)
