"""Operators for trigonometry, vectors, matrices and complex numbers."""

import math
from typing import NamedTuple

from .....schemas.problem import Strategy, Subject
from ..operators import OperatorRegistry, Step, increasing, literal, positive, require, signed
from ..values import Number, are_coprime, divide, is_integer, sqrt
from .geometry import Triangle

operator = OperatorRegistry(Subject.PRECALCULUS)


class Angle(NamedTuple):
    sine: Number
    cosine: Number


class Complex(NamedTuple):
    real: Number
    imaginary: Number


_PYTHAGOREAN_TRIPLES = [(3, 4, 5), (5, 12, 13), (8, 15, 17), (7, 24, 25), (20, 21, 29), (12, 35, 37), (9, 40, 41)]
# Each pair is the numerator and denominator of a sine whose cosine is also rational.
_SINES = [(leg, c) for a, b, c in _PYTHAGOREAN_TRIPLES for leg in (a, b)]


@operator(
    0.22,
    (positive(1, 17), literal(2, 18)),
    r"the degree measure of an angle of $\frac{@a*\pi}{@b}$ radians",
    r"the number of degrees in $\frac{@a*\pi}{@b}$ radians",
    r"[[Convert $\frac{@a*\pi}{@b}$ radians to|Express $\frac{@a*\pi}{@b}$ radians in]] degrees.",
    r"[[An angle measures|A wheel turns through]] $\frac{@a*\pi}{@b}$ radians. How many degrees is that?",
    r"Let $@angle = \frac{@a*\pi}{@b}$ radians. >> the measure of $@angle$ in degrees",
    r"an angle of $\frac{@a*\pi}{@b}$ radians [[measures|is the same as]] $@value^\circ$",
    r"$@value^\circ$ [[is equal to|equals]] $\frac{@a*\pi}{@b}$ radians",
)
def radians_to_degrees(a: Number, b: int) -> Step:
    solution = r"Since $\pi$ radians is 180 degrees, this is $\frac{@a \cdot 180}{@b} = @value$ degrees."
    return Step(divide(180 * a, b), solution, is_suitable=are_coprime(a, b) & (180 % b == 0) & (a < 2 * b))


@operator(
    0.17,
    (increasing(2, 12), signed(1, 15)),
    r"the [[maximum|greatest|largest]] value of $@a*[[\sin|\cos]] x + @b$ for real $x$",
    r"Let $@f(t) = @b + @a*[[\sin|\cos]] t$ for real $t$. >> the [[maximum|greatest|largest]] value of $@f$",
    r"the $y$-coordinate of a highest point on the graph of $y = @a*[[\sin|\cos]] x + @b$",
    r"How large can $@a*[[\sin|\cos]] @angle + @b$ be, as $@angle$ [[ranges over all angles|runs through the reals]]?",
    r"Let $@f(t) = @b + @a*[[\sin|\cos]] t$ for real $t$. >> the [[maximum|greatest]] value of $@f$ is @value",
    r"the function $y = @a*[[\sin|\cos]] x + @b$ has a [[maximum|greatest]] value of @value",
)
def wave_maximum(a: Number, b: Number) -> Step:
    return Step(abs(a) + b, "Sine and cosine are at most 1, so the maximum is $@a + @b = @value$.")


@operator(
    1.2,
    (positive(2, 12), signed(2, 12)),
    r"the [[maximum|greatest|largest]] value of $@a*\sin x + @b*\cos x$ for real $x$",
    r"the amplitude of the function $@f(t) = @a*\sin t + @b*\cos t$",
    r"the function $@f(t) = @a*\sin t + @b*\cos t$ has [[amplitude|a maximum value of]] @value",
    harder_than=(wave_maximum, Strategy.DIMENSIONALITY),
)
def combined_wave(a: Number, b: Number) -> Step:
    solution = r"The sum is a single shifted sine wave, which peaks at its amplitude, $\sqrt{@a^2 + @b^2} = @value$."
    return Step(sqrt(a * a + b * b), solution)


@operator(
    2.1,
    (positive(2, 12), signed(2, 16), positive(2, 12)),
    r"the [[maximum|greatest]] value of $@a*\sin^2 x + @b*\sin x \cos x + @c*\cos^2 x$ for real $x$",
    harder_than=(combined_wave, Strategy.THEOREM_DISGUISE),
    examples=[
        (low + difference * is_a_larger, b * sign, low + difference * (not is_a_larger))
        for low in range(2, 7)
        for difference, b in ((3, 4), (4, 3), (6, 8), (8, 6), (5, 12), (8, 15), (9, 12))
        for is_a_larger in (True, False)
        for sign in (1, -1)
    ],
)
def quadratic_wave(a: int, b: int, c: int) -> Step:
    double_amplitude = sqrt((c - a) ** 2 + b * b)
    require(is_integer(double_amplitude))
    solution = (
        r"By the double-angle formulas, the expression is $@mean + @cos*\cos 2x + @sin*\sin 2x$. The last two terms "
        r"form a wave of amplitude $\sqrt{@cos^2 + @sin^2} = @amplitude$, "
        "so the maximum is $@mean + @amplitude = @value$."
    )
    template_values = {
        "mean": divide(a + c, 2),
        "cos": divide(c - a, 2),
        "sin": divide(b, 2),
        "amplitude": divide(double_amplitude, 2),
    }
    return Step(divide(a + c + double_amplitude, 2), solution, is_suitable=a != c, **template_values)


@operator(
    0,
    (literal(3, 40), literal(5, 41)),
    r"[[Let $@angle$ be|The angle $@angle$ is]] an acute angle with $\sin @angle = \frac{@a}{@c}$.",
    r"Suppose that $0 < @angle < \frac{\pi}{2}$ and $\sin @angle = \frac{@a}{@c}$.",
    object_type=Angle,
    examples=_SINES,
)
def acute_angle(a: int, c: int) -> Step:
    require((a, c) in _SINES)
    cosine = sqrt(1 - divide(a, c) ** 2)
    solution = r"The cosine of an acute angle is positive, so $\cos @angle = \sqrt{1 - \sin^2 @angle} = @cosine$."
    return Step(Angle(divide(a, c), cosine), solution, cosine=cosine)


@operator(
    0.25,
    (literal(3, 40), literal(5, 41)),
    r"The angle $@angle$ lies in the second quadrant, and $\sin @angle = \frac{@a}{@c}$.",
    r"Suppose that $\frac{\pi}{2} < @angle < \pi$ and $\sin @angle = \frac{@a}{@c}$.",
    harder_than=(acute_angle, Strategy.EDGE_CASES),
    object_type=Angle,
    examples=_SINES,
)
def obtuse_angle(a: int, c: int) -> Step:
    sine, cosine = acute_angle.compute(a, c).value
    solution = r"The cosine is negative in the second quadrant, so $\cos @angle = -\sqrt{1 - \sin^2 @angle} = @cosine$."
    return Step(Angle(sine, -cosine), solution, cosine=-cosine)


@operator(
    0.3,
    (Triangle,),
    r"Let $@angle = \angle @B@A@C$.",
    "Let $@angle$ be the angle at $@A$.",
    harder_than=(obtuse_angle, Strategy.THEOREM_DISGUISE),
    object_type=Angle,
)
def triangle_angle(figure: Triangle) -> Step:
    a, b, c, area = figure
    sine, cosine = divide(2 * area, b * c), divide(b * b + c * c - a * a, 2 * b * c)
    require(cosine != 0)
    solution = (
        r"The area gives $\sin @angle = \frac{2 \cdot @area}{@b \cdot @c} = @sine$, and the law of cosines gives "
        r"$\cos @angle = \frac{@b^2 + @c^2 - @a^2}{2 \cdot @b \cdot @c} = @cosine$."
    )
    return Step(Angle(sine, cosine), solution, is_suitable=a * a + b * b != c * c, sine=sine, cosine=cosine)


@operator(0.55, (Angle,), r"$\tan @angle$", harder_than=(radians_to_degrees, Strategy.ABSTRACTION))
def tangent(theta: Angle) -> Step:
    return Step(divide(theta.sine, theta.cosine), r"Then $\tan @angle = @sine \div @cosine = @value$.")


@operator(0.9, (Angle,), r"$\sin 2@angle$", harder_than=(tangent, Strategy.DIMENSIONALITY))
def double_angle(theta: Angle) -> Step:
    solution = r"Then $\sin 2@angle = 2 \sin @angle \cos @angle = 2 \cdot @sine \cdot @cosine = @value$."
    return Step(2 * theta.sine * theta.cosine, solution)


@operator(1.3, (Angle,), r"$\tan \frac{@angle}{2}$", harder_than=(double_angle, Strategy.INVERSE))
def half_angle(theta: Angle) -> Step:
    solution = r"Then $\tan \frac{@angle}{2} = \frac{\sin @angle}{1 + \cos @angle} = @sine \div @denominator = @value$."
    return Step(divide(theta.sine, 1 + theta.cosine), solution, denominator=1 + theta.cosine)


@operator(
    0.95,
    (positive(2, 9), signed(2, 9)),
    r"Suppose that $\tan @x = @a$ and $\tan @y = @b$. >> $\tan(@x + @y)$",
    r"Two angles have tangents @a and @b. >> the tangent of their sum",
    harder_than=(tangent, Strategy.DIMENSIONALITY),
)
def tangent_of_sum(a: Number, b: Number) -> Step:
    solution = r"By the addition formula, the tangent of the sum is $\frac{@a + @b}{1 - @a \cdot @b} = @value$."
    return Step(divide(a + b, 1 - a * b), solution)


@operator(
    1.9,
    (literal(1, 7), literal(2, 7)),
    r"Suppose that $\sin @angle + \cos @angle = \frac{@a}{@b}$. >> $\sin^3 @angle + \cos^3 @angle$",
    harder_than=(double_angle, Strategy.ABSTRACTION),
)
def trigonometric_cubes(a: int, b: int) -> Step:
    total = divide(a, b)
    require(total * total <= 2)
    product = divide(total * total - 1, 2)
    solution = (
        r"Squaring gives $1 + 2 \sin @angle \cos @angle = @square$, so $\sin @angle \cos @angle = @product$. "
        r"The sum of "
        r"cubes factors as $(\sin @angle + \cos @angle)(1 - \sin @angle \cos @angle) = @total \cdot @factor = @value$."
    )
    template_values = {"total": total, "square": total * total, "product": product, "factor": 1 - product}
    return Step(total * (1 - product), solution, is_suitable=are_coprime(a, b), **template_values)


@operator(
    1.0,
    (positive(2, 15), positive(3, 16)),
    r"In triangle $@A@B@C$, $@A@B = @a$, $@A@C = @b$ and $\angle @A = 120^\circ$. >> the length of $@B@C$",
    r"Two sides of a triangle have lengths @a and @b and meet at an angle of $120^\circ$. "
    ">> the length of the third side",
    harder_than=(tangent, Strategy.THEOREM_DISGUISE),
)
def law_of_cosines(a: Number, b: Number) -> Step:
    solution = (
        r"Since $\cos 120^\circ = -\frac{1}{2}$, the law of cosines gives the third side as "
        r"$\sqrt{@a^2 + @b^2 + @a \cdot @b} = @value$."
    )
    return Step(sqrt(a * a + b * b + a * b), solution)


@operator(
    0.3,
    (signed(1, 9), signed(1, 9), signed(2, 9), signed(2, 9)),
    r"the [[dot|scalar]] product of the vectors $\langle @a, @b \rangle$ and $\langle @c, @d \rangle$",
    r"Let $\mathbf{v} = (@a, @b)$ and $\mathbf{w} = (@c, @d)$. >> $\mathbf{v} \cdot \mathbf{w}$",
    r"$\begin{pmatrix} @a \\ @b \end{pmatrix} \cdot \begin{pmatrix} @c \\ @d \end{pmatrix}$",
    "Two vectors have components $(@a, @b)$ and $(@c, @d)$. >> their [[dot|scalar]] product",
)
def dot_product(a: Number, b: Number, c: Number, d: Number) -> Step:
    return Step(a * c + b * d, r"Multiply matching components and add: $@a \cdot @c + @b \cdot @d = @value$.")


@operator(
    0.38,
    (signed(1, 9), signed(1, 9), signed(2, 9), signed(2, 9)),
    r"the determinant of [[|the matrix ]]$\begin{pmatrix} @a & @b \\ @c & @d \end{pmatrix}$",
    r"$\det \begin{pmatrix} @a & @b \\ @c & @d \end{pmatrix}$",
    harder_than=(dot_product, Strategy.ABSTRACTION),
)
def determinant(a: Number, b: Number, c: Number, d: Number) -> Step:
    return Step(a * d - b * c, r"Subtract the products along the diagonals: $@a \cdot @d - @b \cdot @c = @value$.")


@operator(
    1.35,
    (signed(1, 6), signed(1, 6), signed(1, 6), positive(2, 30)),
    "the distance from the origin to the plane $@a*x + @b*y + @c*z = @d$",
    "A sphere centred at the origin is tangent to the plane $@a*x + @b*y + @c*z = @d$. >> its radius",
    harder_than=(determinant, Strategy.DIMENSIONALITY),
)
def plane_distance(a: int, b: int, c: int, d: int) -> Step:
    square = a * a + b * b + c * c
    solution = (
        r"The normal vector $(@a, @b, @c)$ has length $@length$, "
        r"so the plane's distance from the origin is $\frac{@d}{@length} = @value$."
    )
    return Step(
        sqrt(divide(d * d, square)), solution, is_suitable=a > 0 and math.gcd(a, b, c, d) == 1, length=sqrt(square)
    )


@operator(0, (signed(1, 12), signed(1, 12)), "[[Let|Suppose that]] $z = @a + @b*i$.", object_type=Complex)
def complex_number(a: Number, b: Number) -> Step:
    return Step(Complex(a, b), "")


@operator(
    0.4,
    (signed(1, 6), signed(1, 6), signed(1, 5), signed(1, 5)),
    "[[Let|Suppose that]] $z = (@a + @b*i)(@c + @d*i)$.",
    harder_than=(complex_number, Strategy.DIMENSIONALITY),
    object_type=Complex,
)
def complex_product(a: Number, b: Number, c: Number, d: Number) -> Step:
    real, imaginary = a * c - b * d, a * d + b * c
    solution = "Expanding with $i^2 = -1$ gives $z = @real + @imaginary*i$."
    return Step(
        Complex(real, imaginary), solution, is_suitable=(real != 0) & (imaginary != 0), real=real, imaginary=imaginary
    )


@operator(
    0.9,
    (literal(2, 6), signed(2, 30), signed(2, 20)),
    r"The complex number $z$ satisfies $@n*z + i\overline{z} = @a + @b*i$.",
    harder_than=(complex_product, Strategy.INVERSE),
    object_type=Complex,
    examples=[(n, n * x + y, n * y + x) for n in (2, 3, 4) for x in range(1, 6) for y in range(-4, 4) if y],
)
def complex_equation(n: int, a: Number, b: Number) -> Step:
    real, imaginary = divide(n * a - b, n * n - 1), divide(n * b - a, n * n - 1)
    solution = (
        "Write $z = x + yi$. Comparing real and imaginary parts gives $@n*x + y = @a$ and $x + @n*y = @b$, "
        "so $x = @real$ and $y = @imaginary$."
    )
    is_suitable = is_integer(real) & (real != 0) & (imaginary != 0)
    return Step(Complex(real, imaginary), solution, is_suitable, real=real, imaginary=imaginary)


@operator(
    0.45, (Complex,), "$|z|$", "the [[modulus|absolute value]] of $z$", harder_than=(dot_product, Strategy.ABSTRACTION)
)
def modulus(z: Complex) -> Step:
    return Step(sqrt(z.real**2 + z.imaginary**2), r"We have $|z| = \sqrt{@real^2 + @imaginary^2} = @value$.")


@operator(
    1.4,
    (Complex,),
    "the area of the triangle in the complex plane with vertices $z$, $iz$ and $-z$",
    harder_than=(modulus, Strategy.THEOREM_DISGUISE),
)
def rotation_triangle(z: Complex) -> Step:
    solution = (
        "Multiplying by $i$ is a quarter turn about 0, so the triangle has base $2|z|$ and height $|z|$. "
        "Its area is $|z|^2 = @real^2 + @imaginary^2 = @value$."
    )
    return Step(z.real**2 + z.imaginary**2, solution)


@operator(
    2.1,
    (increasing(2, 6), literal(5, 9)),
    r"Let $\omega = e^{2\pi i/@n}$. >> $(@a - \omega)(@a - \omega^2) \cdots (@a - \omega^{@last})$",
    "the product of $@a - w$ over all complex numbers $w \\ne 1$ with $w^{@n} = 1$",
    r"Let $\omega = e^{2\pi i/@n}$. >> $(@a - \omega)(@a - \omega^2) \cdots (@a - \omega^{@last}) = @value$",
    harder_than=(rotation_triangle, Strategy.ABSTRACTION),
)
def roots_of_unity_product(a: Number, n: int) -> Step:
    solution = (
        r"The @n# roots of unity other than 1 are the roots of $\frac{x^{@n} - 1}{x - 1}$, so the product is its value "
        r"at $x = @a$, which is $\frac{@a^{@n} - 1}{@a - 1} = @value$."
    )
    return Step(divide(a**n - 1, a - 1), solution, last=n - 1)
