"""Operators for equations, functions, lines and arithmetic sequences."""

from typing import NamedTuple

from .....schemas.problem import Strategy, Subject
from ..operators import OperatorRegistry, Step, literal, positive, require, signed
from ..values import Number, divide, is_integer, sqrt

operator = OperatorRegistry(Subject.ALGEBRA)


class Progression(NamedTuple):
    """An arithmetic sequence, given by its first term and common difference."""

    first: Number
    difference: Number


@operator(
    0.12,
    (positive(2, 40), positive(4, 90)),
    "the value of $@x$ [[that satisfies|for which]] $@x + @a = @c$",
    "[[Solve|Solve the equation|Find the solution of]] $[[@x + @a|@a + @x]] = @c$.",
    "[[If|Given that]] $@x + @a = @c$, [[what is $@x$?|find $@x$.]]",
    "@who thinks of a number, adds @a and gets @c. >> the number that @who thought of",
    "[[Which|What]] number gives @c when @a is added to it?",
    "[[A number plus @a|The sum of a number and @a|@a more than a number]] is @c. [[What is the "
    "number?|Find the number.]]",
    "@who [[buys|finds|wins]] @a @things and then has @c in all. How many did @who have [[at first|before]]?",
    "$@x = @value$ [[is a solution of|satisfies|is the solution of]] $[[@x + @a|@a + @x]] = @c$",
    "the equation $@x + @a = @c$ [[has the solution|holds when|is true for]] $@x = @value$",
)
def one_step_equation(a: Number, c: Number) -> Step:
    return Step(c - a, "Undo the addition: $@c - @a = @value$.", is_suitable=c > a)


@operator(
    0.17,
    (positive(2, 12), signed(1, 20), signed(2, 12)),
    "the value of $@a*@x + @b$ [[when|at|for]] $@x = @n$",
    "Let $@f(x) = @a*x + @b$. >> $@f(@n)$",
    "[[If|Given that]] $@x = @n$, [[what is $@a*@x + @b$?|evaluate $@a*@x + @b$.]]",
    "[[Suppose that|Let]] $@y = @a*@x + @b$. >> the value of $@y$ [[when|at]] $@x = @n$",
    "A point on the line $y = @a*x + @b$ has $x$-coordinate @n. >> its $y$-coordinate",
    "[[A function is defined by|Consider the function]] $@f(t) = @a*t + @b$. >> $@f(@n)$",
    "Substitute $@x = @n$ into $@a*@x + @b$[[ and simplify.|. What is the result?]]",
    "[[Let|Consider the function|A function is defined by]] $@f(x) = @a*x + @b$. >> $@f(@n) = @value$",
    "the line $y = @a*x + @b$ [[passes through|contains]] the point $(@n, @value)$",
    "the point $(@n, @value)$ lies on the [[line|graph of]] $y = @a*x + @b$",
    "Let $@y = @a*@x + @b$. >> $@y = @value$ when $@x = @n$",
)
def substitution(a: Number, b: Number, n: Number) -> Step:
    return Step(a * n + b, r"Substituting gives $@a \cdot @n + @b = @value$.")


@operator(
    0.35,
    (positive(2, 9), signed(1, 30), signed(5, 90)),
    "the value of $@x$ [[that satisfies|for which]] $@a*@x + @b = @c$",
    "the solution of the equation $@a*@x + @b = @c$",
    "[[Solve|Solve the equation]] $@a*@x + @b = @c$[[| for $@x$]].",
    "$@x = @value$ [[is a solution of|satisfies|is the solution of]] $@a*@x + @b = @c$",
    "the equation $@a*@x + @b = @c$ [[has the solution|holds when|is true for]] $@x = @value$",
    harder_than=(one_step_equation, Strategy.DIMENSIONALITY),
)
def two_step_equation(a: Number, b: Number, c: Number) -> Step:
    value = divide(c - b, a)
    solution = "Moving the constant to the right gives $@a*@x = @constant$, so $@x = @value$."
    return Step(value, solution, is_suitable=is_integer(value), constant=c - b)


@operator(
    0.65,
    (positive(3, 9), signed(1, 12), signed(2, 8), signed(1, 40)),
    "the value of $@x$ [[that satisfies|for which]] $@a*(@x + @b) = @d*@x + @c$",
    "[[Solve|Solve the equation]] $@a*(@x + @b) = @d*@x + @c$.",
    "$@x = @value$ [[is a solution of|satisfies]] $@a*(@x + @b) = @d*@x + @c$",
    harder_than=(two_step_equation, Strategy.DIMENSIONALITY),
)
def unknown_on_both_sides(a: Number, b: Number, d: Number, c: Number) -> Step:
    require(a != d)
    value = divide(c - a * b, a - d)
    solution = "Expanding gives $@a*@x + @ab = @d*@x + @c$. Collecting terms, $@left*@x = @right$, so $@x = @value$."
    return Step(value, solution, is_suitable=is_integer(value) & (a - d != 1), ab=a * b, left=a - d, right=c - a * b)


@operator(
    0.5,
    (positive(8, 120), positive(2, 40)),
    "Two numbers have a sum of @total and a difference of @difference. >> the larger of the two numbers",
    "Suppose that $@x + @y = @total$ and $@x - @y = @difference$. [[Find $@x$.|What is $@x$?]]",
    "@who has @total @things, each @red or @blue, with @difference more @red than @blue. >> the number of @red @things",
    "Two numbers have a sum of @total and a difference of @difference. >> the larger of them is @value",
    "@who has @total @things, each @red or @blue, with @difference more @red than @blue. >> @value of them are @red",
    harder_than=(two_step_equation, Strategy.DIMENSIONALITY),
)
def sum_and_difference(total: Number, difference: Number) -> Step:
    value = divide(total + difference, 2)
    solution = (
        "Adding the sum and the difference cancels the smaller number and leaves twice the larger: "
        "$@total + @difference = @doubled$. So the larger is $@value$."
    )
    return Step(value, solution, is_suitable=is_integer(value) & (total > difference), doubled=total + difference)


@operator(
    0.95,
    (positive(2, 6), signed(2, 6), signed(2, 40), signed(1, 5), signed(1, 20)),
    "The numbers $@x$ and $@y$ satisfy $@a*@x + @b*@y = @c$ and $@x + @d*@y = @e$. >> $@x + @y$",
    "Suppose that $@x + @d*@y = @e$ and $@a*@x + @b*@y = @c$. >> the sum of $@x$ and $@y$",
    harder_than=(sum_and_difference, Strategy.DIMENSIONALITY),
)
def linear_system(a: Number, b: Number, c: Number, d: Number, e: Number) -> Step:
    require(b != a * d)
    second = divide(c - a * e, b - a * d)
    first = e - d * second
    solution = (
        "Substituting $@x = @e + @negated*@y$ into the other equation gives $@left*@y = @right$. So $@y = @second$ and "
        "$@x = @first$, and their sum is $@value$."
    )
    is_suitable = is_integer(second) & (a != b) & (d != 1) & (b - a * d != 1)
    return Step(
        first + second, solution, is_suitable, negated=-d, left=b - a * d, right=c - a * e, first=first, second=second
    )


@operator(
    0.45,
    (signed(1, 5), signed(1, 9), signed(1, 15), signed(2, 9)),
    "Let $@f(x) = @a*x^2 + @b*x + @c$. >> $@f(@n)$",
    "the value of $@a*@x^2 + @b*@x + @c$ [[when|at]] $@x = @n$",
    "Let $@f(x) = @a*x^2 + @b*x + @c$. >> $@f(@n) = @value$",
    "the [[parabola|graph of]] $y = @a*x^2 + @b*x + @c$ passes through the point $(@n, @value)$",
    harder_than=(substitution, Strategy.DIMENSIONALITY),
)
def quadratic_value(a: Number, b: Number, c: Number, n: Number) -> Step:
    solution = "The square of $@n$ is $@square$, so the three terms add up to $@leading + @linear + @c = @value$."
    return Step(a * n * n + b * n + c, solution, square=n * n, leading=a * n * n, linear=b * n)


@operator(
    0.7,
    (positive(2, 6), signed(1, 9), signed(1, 15), signed(2, 7)),
    "[[Let|Define]] $f(x) = x^2 + @c$ and $g(x) = @a*x + @b$. >> $f(g(@n))$",
    harder_than=(quadratic_value, Strategy.ABSTRACTION),
)
def composition(a: Number, b: Number, c: Number, n: Number) -> Step:
    inner_value = a * n + b
    solution = r"Work from the inside: $g(@n) = @a \cdot @n + @b = @inner$. Then $f(@inner) = @inner^2 + @c = @value$."
    return Step(inner_value * inner_value + c, solution, inner=inner_value)


@operator(
    0.85,
    (signed(1, 20), signed(2, 100)),
    "the [[larger|greater]] [[root|solution]] of $x^2 + @b*x + @c = 0$",
    "the largest value of $@x$ for which $@x^2 + @b*@x + @c = 0$",
    harder_than=(quadratic_value, Strategy.INVERSE),
    examples=[(-r - s, r * s) for r in range(2, 11) for s in range(-r - 3, r) if s and r + s],
)
def larger_root(b: int, c: int) -> Step:
    require(b * b > 4 * c)
    discriminant_root = sqrt(b * b - 4 * c)
    require(is_integer(discriminant_root))
    solution = (
        "The roots have sum $@total$ and product $@c$, so they are $@smaller$ and $@value$. The larger is $@value$."
    )
    return Step(divide(discriminant_root - b, 2), solution, total=-b, smaller=divide(-discriminant_root - b, 2))


@operator(
    1.1,
    (positive(1, 4), signed(2, 24), signed(1, 30)),
    "the [[minimum|least|smallest possible]] value of $@a*x^2 + @b*x + @c$ over all real $x$",
    "the $y$-coordinate of the vertex of the parabola $y = @a*x^2 + @b*x + @c$",
    "Let $@f(x) = @a*x^2 + @b*x + @c$ for real $x$. >> the [[minimum|least]] value of $@f$ is @value",
    "the vertex of the parabola $y = @a*x^2 + @b*x + @c$ has $y$-coordinate @value",
    harder_than=(larger_root, Strategy.EDGE_CASES),
)
def quadratic_minimum(a: Number, b: Number, c: Number) -> Step:
    shift = divide(b, 2 * a)
    solution = (
        r"Completing the square gives $@a*\left(x + @shift\right)^2 + @value$. "
        "A square is never negative, so the lowest value is $@value$."
    )
    return Step(c - a * shift * shift, solution, is_suitable=is_integer(shift), shift=shift)


@operator(
    1.6,
    (signed(1, 12), signed(1, 20), signed(2, 9)),
    "The line $y = @a*x + @j$ is tangent to the parabola $y = x^2 + @b*x + @c$. Find $@j$.",
    "For what value of $@j$ does $x^2 + @b*x + @c = @a*x + @j$ have exactly one real solution?",
    "the $y$-intercept of the line of slope @a that is tangent to the parabola $y = x^2 + @b*x + @c$",
    "the line $y = @a*x + @value$ is tangent to the parabola $y = x^2 + @b*x + @c$",
    harder_than=(quadratic_minimum, Strategy.THEOREM_DISGUISE),
)
def tangent_line(b: Number, c: Number, a: Number) -> Step:
    value = c - divide((b - a) ** 2, 4)
    solution = (
        "The line $y = @a*x + @j$ touches the parabola when $x^2 + @linear*x + @c - @j = 0$ has a double root, so "
        "the discriminant is zero: $@linear^2 = 4(@c - @j)$. Hence $@j = @value$."
    )
    return Step(value, solution, is_suitable=(a != b) & is_integer(divide(b - a, 2)), linear=b - a)


@operator(
    0.45,
    (signed(1, 9), signed(1, 15), signed(2, 12), signed(2, 20)),
    "the slope of the line [[through|that passes through|joining]] $(@a, @b)$ and $(@c, @d)$",
    "A line contains the points $(@a, @b)$ and $(@c, @d)$. >> its slope",
    "the line [[through|joining]] $(@a, @b)$ and $(@c, @d)$ has slope @value",
    "A line contains the points $(@a, @b)$ and $(@c, @d)$. >> its slope is @value",
    harder_than=(substitution, Strategy.INVERSE),
)
def slope(a: Number, b: Number, c: Number, d: Number) -> Step:
    require(a != c)
    solution = r"The slope is the rise over the run: $\frac{@d - @b}{@c - @a} = @value$."
    return Step(divide(d - b, c - a), solution)


@operator(
    0.85,
    (signed(1, 9), signed(1, 15), signed(2, 12), signed(2, 20)),
    "A line passes through $(@a, @b)$ and $(@c, @d)$. >> the $y$-coordinate of the point where it crosses the $y$-axis",
    "A linear function $@f$ has $@f(@a) = @b$ and $@f(@c) = @d$. >> $@f(0)$",
    harder_than=(slope, Strategy.DIMENSIONALITY),
)
def intercept(a: Number, b: Number, c: Number, d: Number) -> Step:
    require(a != c)
    line_slope = divide(d - b, c - a)
    solution = (
        r"The slope is $\frac{@d - @b}{@c - @a} = @rate$. "
        r"Going from $x = @a$ to $x = 0$ gives $@b - @rate \cdot @a = @value$."
    )
    return Step(b - line_slope * a, solution, is_suitable=is_integer(line_slope), rate=line_slope)


@operator(
    0,
    (positive(1, 30), positive(2, 12)),
    "An arithmetic [[sequence|progression]] has first term @first and common difference @difference.",
    "A sequence starts with @first, and each later term is @difference more than the one before.",
    object_type=Progression,
)
def progression(first: Number, difference: Number) -> Step:
    return Step(Progression(first, difference), "")


@operator(
    0.45,
    (literal(2, 5), positive(3, 40), literal(6, 12), positive(10, 99)),
    "The @i# term of an arithmetic sequence is @a, and the @n# term is @b.",
    "In an arithmetic [[sequence|progression]], the @i# and @n# terms are @a and @b, respectively.",
    harder_than=(progression, Strategy.INVERSE),
    object_type=Progression,
)
def progression_from_terms(i: int, a: Number, n: int, b: Number) -> Step:
    difference = divide(b - a, n - i)
    first = a - (i - 1) * difference
    solution = (
        r"The common difference is $\frac{@b - @a}{@n - @i} = @difference$, "
        r"so the first term is $@a - @offset \cdot @difference = @first$."
    )
    return Step(
        Progression(first, difference),
        solution,
        is_suitable=is_integer(difference) & (difference > 1),
        difference=difference,
        offset=i - 1,
        first=first,
    )


@operator(
    1.0,
    (literal(3, 6), positive(10, 99), positive(40, 300)),
    "The first @n terms of an arithmetic sequence add up to @a, and the next @n terms add up to @b.",
    harder_than=(progression_from_terms, Strategy.ABSTRACTION),
    object_type=Progression,
    examples=[
        (n, a, a + n * n * difference) for difference in range(2, 6) for n in (3, 5) for a in range(5 * n, 100, n)
    ],
)
def progression_from_sums(n: int, a: Number, b: Number) -> Step:
    difference = divide(b - a, n * n)
    first = divide(a, n) - divide((n - 1) * difference, 2)
    solution = (
        r"Each of the next @n terms exceeds its partner among the first @n by @n common differences, so the common "
        r"difference is $\frac{@b - @a}{@n^2} = @difference$. The first @n terms average $@mean$, so the first term is "
        r"$@mean - @half \cdot @difference = @first$."
    )
    is_suitable = is_integer(difference) & is_integer(first) & (difference > 0)
    return Step(
        Progression(first, difference),
        solution,
        is_suitable,
        difference=difference,
        mean=divide(a, n),
        half=divide(n - 1, 2),
        first=first,
    )


@operator(
    0.4,
    (Progression, positive(13, 60)),
    "the @n# term[[| of the sequence]]",
    harder_than=(substitution, Strategy.ABSTRACTION),
)
def nth_term(sequence: Progression, n: Number) -> Step:
    solution = (
        r"From the first term, add the common difference $@steps$ times: $@first + @steps \cdot @difference = @value$."
    )
    return Step(sequence.first + (n - 1) * sequence.difference, solution, steps=n - 1)


@operator(
    0.8,
    (Progression, positive(13, 40)),
    "the sum of [[the first @n terms|its first @n terms|the first @n terms of the sequence]]",
    harder_than=(nth_term, Strategy.DIMENSIONALITY),
)
def progression_sum(sequence: Progression, n: Number) -> Step:
    last_term = sequence.first + (n - 1) * sequence.difference
    solution = (
        r"The last of these terms is $@first + @steps \cdot @difference = @last$. "
        "The sum is the number of terms times the "
        r"mean of the first and last: $@n \cdot \frac{@first + @last}{2} = @value$."
    )
    return Step(divide(n * (sequence.first + last_term), 2), solution, steps=n - 1, last=last_term)
