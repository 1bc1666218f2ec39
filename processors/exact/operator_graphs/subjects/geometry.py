"""Operators for angles, lengths, areas and volumes."""

from itertools import combinations
from typing import NamedTuple

from .....schemas.problem import Strategy, Subject
from ..operators import OperatorRegistry, Step, increasing, positive, require, signed
from ..values import Number, divide, is_integer, sqrt

operator = OperatorRegistry(Subject.GEOMETRY)


class Circle(NamedTuple):
    square: Number  # the square of the radius


class Triangle(NamedTuple):
    """A triangle ABC whose sides `a`, `b` and `c` are BC, CA and AB."""

    a: Number
    b: Number
    c: Number
    area: Number


def _compute_heron_product(a: int, b: int, c: int) -> int:
    """Return 16 times the squared area, which is positive only if the sides form a triangle."""
    return (a + b + c) * (b + c - a) * (a + c - b) * (a + b - c)


def _compute_circumradius(figure: Triangle) -> Number:
    return divide(figure.a * figure.b * figure.c, 4 * figure.area)


_PYTHAGOREAN_LEGS = [
    (3, 4),
    (6, 8),
    (5, 12),
    (9, 12),
    (8, 15),
    (12, 16),
    (7, 24),
    (15, 20),
    (10, 24),
    (20, 21),
    (18, 24),
    (16, 30),
]
# The side lengths of triangles that have an integer area and no right angle.
_HERONIAN_SIDES = [
    (a, b, c)
    for c, b, a in sorted(combinations(range(30, 3, -1), 3))
    if a + b > c and a * a + b * b != c * c and (_compute_heron_product(a, b, c) ** 0.5 / 4).is_integer()
]


@operator(
    0.15,
    (positive(20, 110), positive(20, 90)),
    r"Two angles of a triangle measure $@a^\circ$ and $@b^\circ$. >> the degree measure of the third angle",
    r"In triangle $@A@B@C$, $\angle @A = @a^\circ$ and $\angle @B = @b^\circ$. >> the degree measure of $\angle @C$",
    r"A triangle has angles of $@a^\circ$ and $@b^\circ$. How many degrees are in its [[third|remaining]] angle?",
    "Two of the three angles of a triangular [[sail|tile|flag]] are @a and @b degrees. How many degrees is the third?",
    r"The angles of a triangle are $@a^\circ$, $@b^\circ$ and $@x^\circ$. [[Find $@x$.|What is $@x$?]]",
    r"Two angles of a triangle measure $@a^\circ$ and $@b^\circ$. >> the third angle measures $@value^\circ$",
    r"In triangle $@A@B@C$, $\angle @A = @a^\circ$ and $\angle @B = @b^\circ$. >> $\angle @C = @value^\circ$",
)
def third_angle(a: Number, b: Number) -> Step:
    require(a + b < 180)
    return Step(180 - a - b, "The angles of a triangle add up to 180 degrees, which leaves $180 - @a - @b = @value$.")


@operator(
    0.6,
    (increasing(5, 40),),
    "the degree measure of [[each|one]] interior angle of a regular polygon with @n sides",
    "How many degrees are in each interior angle of a regular polygon with @n sides?",
    r"each interior angle of a regular polygon with @n sides measures $@value^\circ$",
    harder_than=(third_angle, Strategy.ABSTRACTION),
)
def interior_angle(n: Number) -> Step:
    exterior = divide(360, n)
    solution = (
        r"Each exterior angle is $360 \div @n = @exterior$ degrees, "
        "so each interior angle is $180 - @exterior = @value$."
    )
    return Step(180 - exterior, solution, is_suitable=is_integer(exterior), exterior=exterior)


@operator(
    0.12,
    (positive(3, 30), positive(2, 20)),
    "the area of a rectangle with [[length @a and width @b|sides of length @a and @b]]",
    "Rectangle $@A@B@C@D$ has $@A@B = @a$ and $@B@C = @b$. >> its area",
    "@who's rectangular [[garden|patio|lawn]] measures @a metres by @b metres. >> its area in square metres",
    "a rectangle with [[length @a and width @b|sides of length @a and @b]] has area @value",
    "Rectangle $@A@B@C@D$ has $@A@B = @a$ and $@B@C = @b$. >> its area is @value",
    "@who's rectangular [[garden|patio|lawn]] measures @a metres by @b metres. >> its area is @value square metres",
)
def rectangle_area(a: Number, b: Number) -> Step:
    return Step(a * b, r"The area is length times width: $@a \times @b = @value$.", is_suitable=a > b)


@operator(
    0.15,
    (positive(3, 30), positive(2, 20)),
    "the perimeter of a rectangle with [[length @a and width @b|sides of length @a and @b]]",
    "Rectangle $@A@B@C@D$ has $@A@B = @a$ and $@B@C = @b$. >> its perimeter",
    "@who's rectangular [[garden|patio|yard]] measures @a metres by @b metres. >> its perimeter in metres",
    "a rectangle with [[length @a and width @b|sides of length @a and @b]] has perimeter @value",
    "Rectangle $@A@B@C@D$ has $@A@B = @a$ and $@B@C = @b$. >> its perimeter is @value",
    "@who's rectangular [[garden|patio|yard]] measures @a metres by @b metres. >> its perimeter is @value metres",
)
def rectangle_perimeter(a: Number, b: Number) -> Step:
    return Step(2 * (a + b), r"There are two sides of each length: $2 \times (@a + @b) = @value$.", is_suitable=a > b)


@operator(
    0.27,
    (positive(3, 30), positive(2, 20)),
    "the area of a [[triangle with base @a and height @b|right triangle with legs of length @a and @b]]",
    "Triangle $@A@B@C$ has a right angle at $@C$, with $@A@C = @a$ and $@B@C = @b$. >> its area",
    harder_than=(rectangle_area, Strategy.THEOREM_DISGUISE),
)
def triangle_area(a: Number, b: Number) -> Step:
    value = divide(a * b, 2)
    return Step(
        value,
        r"The area is half of base times height: $\frac{@a \cdot @b}{2} = @value$.",
        is_suitable=is_integer(value),
    )


@operator(
    0.5,
    (positive(2, 20), positive(2, 24)),
    "the length of the hypotenuse of a right triangle with legs of length @a and @b",
    "the length of a diagonal of a rectangle with sides of length @a and @b",
    "Triangle $@A@B@C$ has a right angle at $@C$, with $@A@C = @a$ and $@B@C = @b$. >> the length of $@A@B$",
    "A right triangle has legs of length @a and @b. >> its hypotenuse has length @value",
    "A rectangle has sides of length @a and @b. >> its diagonals have length @value",
    "Triangle $@A@B@C$ has a right angle at $@C$, with $@A@C = @a$ and $@B@C = @b$. >> $@A@B = @value$",
    harder_than=(rectangle_perimeter, Strategy.DIMENSIONALITY),
)
def hypotenuse(a: Number, b: Number) -> Step:
    return Step(sqrt(a * a + b * b), r"By the Pythagorean theorem, the length is $\sqrt{@a^2 + @b^2} = @value$.")


@operator(
    0.85,
    (positive(2, 12), positive(2, 12), positive(2, 15)),
    "the length of a space diagonal of a rectangular box with edges of length @a, @b and @c",
    "A rectangular box measures @a by @b by @c. >> the greatest distance between two of its vertices",
    "A rectangular box [[measures @a by @b by @c|has edges @a, @b and @c]]. >> its space diagonal has length @value",
    harder_than=(hypotenuse, Strategy.DIMENSIONALITY),
)
def box_diagonal(a: Number, b: Number, c: Number) -> Step:
    solution = r"Using the Pythagorean theorem twice, the space diagonal is $\sqrt{@a^2 + @b^2 + @c^2} = @value$."
    return Step(sqrt(a * a + b * b + c * c), solution)


@operator(
    1.7,
    (positive(24, 120), positive(22, 600)),
    "The twelve edges of a rectangular box have total length @edges, and its surface area is @surface. "
    ">> the length of a space diagonal of the box",
    harder_than=(box_diagonal, Strategy.ABSTRACTION),
    examples=sorted((4 * (a + b + c), 2 * (a * b + b * c + c * a)) for a, b, c in combinations(range(1, 11), 3)),
)
def box_from_totals(edges: Number, surface: Number) -> Step:
    total = divide(edges, 4)
    require(3 * surface <= 2 * total * total)
    solution = (
        "If the edges are $x$, $y$ and $z$, then $x + y + z = @total$ and $2(xy + yz + zx) = @surface$. "
        r"The diagonal is $\sqrt{x^2 + y^2 + z^2} = \sqrt{@total^2 - @surface} = @value$."
    )
    return Step(sqrt(total * total - surface), solution, total=total)


@operator(
    1.8,
    (positive(2, 12), positive(3, 15), positive(4, 15)),
    "Point $O$ lies inside rectangle $@A@B@C@D$, with $O@A = @a$, $O@B = @b$ and $O@C = @c$. >> the length of $O@D$",
    harder_than=(box_diagonal, Strategy.THEOREM_DISGUISE),
)
def point_in_rectangle(a: Number, b: Number, c: Number) -> Step:
    require(a * a + c * c > b * b)
    solution = (
        "Drop perpendiculars from $O$ to the four sides. The Pythagorean theorem then gives "
        r"$O@A^2 + O@C^2 = O@B^2 + O@D^2$, so $O@D = \sqrt{@a^2 + @c^2 - @b^2} = @value$."
    )
    return Step(sqrt(a * a + c * c - b * b), solution)


@operator(0, (positive(2, 20),), "A circle has [[radius|a radius of]] @r.", object_type=Circle)
def circle(r: Number) -> Step:
    return Step(Circle(r * r), "The square of the radius is $@r^2 = @square$.", square=r * r)


@operator(
    0.65,
    (positive(4, 30), positive(2, 12)),
    "A chord of length @chord lies at distance @distance from the centre of a circle.",
    "In a circle, chord $@A@B$ has length @chord, and its midpoint is @distance units from the centre.",
    harder_than=(circle, Strategy.THEOREM_DISGUISE),
    object_type=Circle,
)
def circle_from_chord(chord: Number, distance: Number) -> Step:
    half = divide(chord, 2)
    square = half * half + distance * distance
    solution = (
        "The perpendicular from the centre bisects the chord, so the square of the radius is "
        "$@half^2 + @distance^2 = @square$."
    )
    return Step(Circle(square), solution, is_suitable=is_integer(half), half=half, square=square)


@operator(
    0.9,
    (signed(2, 16), signed(2, 16), positive(1, 40)),
    "A circle has equation $x^2 + y^2 + @a*x + @b*y = @c$.",
    harder_than=(circle, Strategy.ABSTRACTION),
    object_type=Circle,
)
def circle_from_equation(a: Number, b: Number, c: Number) -> Step:
    dx, dy = divide(a, 2), divide(b, 2)
    square = c + dx * dx + dy * dy
    solution = (
        r"Completing the squares gives $\left(x + @dx\right)^2 + \left(y + @dy\right)^2 = @square$, "
        "and the right side is the square of the radius."
    )
    return Step(Circle(square), solution, is_suitable=is_integer(dx) & is_integer(dy), dx=dx, dy=dy, square=square)


@operator(
    0.3,
    (Circle,),
    "the area of the circle",
    r"[[Find|Give|Express]] the area of the circle in terms of $\pi$.",
    harder_than=(rectangle_area, Strategy.ABSTRACTION),
    unit=r"\pi",
)
def circle_area(figure: Circle) -> Step:
    return Step(figure.square, r"The area is $\pi r^2 = @value$.")


@operator(
    0.8,
    (Circle,),
    "the area of a square inscribed in the circle",
    harder_than=(circle_area, Strategy.DIMENSIONALITY),
)
def inscribed_square(figure: Circle) -> Step:
    solution = r"The square's diagonals are diameters, so its area is $\frac{(2r)^2}{2} = 2 \cdot @square = @value$."
    return Step(2 * figure.square, solution)


@operator(
    0,
    (positive(3, 20), positive(4, 30)),
    "Triangle $@A@B@C$ has a right angle at $@C$, with $@B@C = @a$ and $@A@C = @b$.",
    "Right triangle $@A@B@C$ has legs $@B@C = @a$ and $@A@C = @b$.",
    object_type=Triangle,
    examples=_PYTHAGOREAN_LEGS,
)
def right_triangle(a: int, b: int) -> Step:
    c, area = sqrt(a * a + b * b), divide(a * b, 2)
    require(is_integer(c))
    solution = r"The hypotenuse is $\sqrt{@a^2 + @b^2} = @c$, and the area is $\frac{@a \cdot @b}{2} = @area$."
    return Step(Triangle(a, b, c, area), solution, c=c, area=area)


@operator(
    0.6,
    (positive(4, 28), positive(5, 29), positive(6, 30)),
    "[[Triangle $@A@B@C$ has|In triangle $@A@B@C$,]] $@B@C = @a$, $@A@C = @b$ and $@A@B = @c$.",
    harder_than=(right_triangle, Strategy.ABSTRACTION),
    object_type=Triangle,
    examples=_HERONIAN_SIDES,
)
def triangle_from_sides(a: int, b: int, c: int) -> Step:
    require(_compute_heron_product(a, b, c) > 0)
    area, s = sqrt(divide(_compute_heron_product(a, b, c), 16)), divide(a + b + c, 2)
    require(is_integer(area))
    solution = r"By Heron's formula, the area is $\sqrt{@s \cdot @sa \cdot @sb \cdot @sc} = @area$."
    return Step(Triangle(a, b, c, area), solution, s=s, sa=s - a, sb=s - b, sc=s - c, area=area)


@operator(
    0.95,
    (Triangle,),
    "the [[length of the altitude|distance]] from $@C$ to $@A@B$",
    harder_than=(triangle_area, Strategy.INVERSE),
)
def altitude(figure: Triangle) -> Step:
    solution = r"Taking $@A@B$ as the base, the height is $\frac{2 \cdot @area}{@c} = @value$."
    return Step(divide(2 * figure.area, figure.c), solution)


@operator(
    1.2,
    (Triangle,),
    "the radius of [[its inscribed circle|the circle inscribed in the triangle|its incircle]]",
    harder_than=(altitude, Strategy.THEOREM_DISGUISE),
)
def inradius(figure: Triangle) -> Step:
    s = divide(figure.a + figure.b + figure.c, 2)
    solution = r"The inradius is the area over the semiperimeter: $@area \div @s = @value$."
    return Step(divide(figure.area, s), solution, s=s)


@operator(
    1.7,
    (Triangle,),
    "A square has one side on $@A@B$ and a vertex on each of the other two sides. >> the side length of the square",
    harder_than=(altitude, Strategy.DIMENSIONALITY),
)
def square_in_triangle(figure: Triangle) -> Step:
    height = altitude.compute(figure).value
    solution = (
        r"The height to $@A@B$ is $h = 2 \cdot @area \div @c = @height$. A square of side $s$ cuts off a similar "
        r"triangle at $@C$, so $\frac{s}{@c} = \frac{h - s}{h}$, which gives $s = @value$."
    )
    return Step(
        divide(height * figure.c, height + figure.c), solution, is_suitable=figure.c == max(figure[:3]), height=height
    )


@operator(
    2.2,
    (Triangle,),
    "the distance between its incentre and its circumcentre",
    "the distance between the centres of its inscribed and circumscribed circles",
    harder_than=(inradius, Strategy.DIMENSIONALITY),
)
def centre_distance(figure: Triangle) -> Step:
    inner_radius, outer_radius = inradius.compute(figure).value, _compute_circumradius(figure)
    solution = (
        r"The inradius is the area over the semiperimeter, $r = @inner$, and the circumradius is "
        r"$R = \frac{@a \cdot @b \cdot @c}{4 \cdot @area} = @outer$. "
        r"By Euler's formula, the distance is $\sqrt{R(R - 2r)} = @value$."
    )
    return Step(
        sqrt(outer_radius * (outer_radius - 2 * inner_radius)), solution, inner=inner_radius, outer=outer_radius
    )


@operator(
    1.15,
    (Triangle,),
    "A circle [[is inscribed in the triangle|inside the triangle touches all three sides]].",
    harder_than=(circle_from_chord, Strategy.DIMENSIONALITY),
    object_type=Circle,
)
def incircle(figure: Triangle) -> Step:
    radius = inradius.compute(figure).value
    solution = "The radius is the triangle's area over its semiperimeter, $r = @radius$, so $r^2 = @square$."
    return Step(Circle(radius**2), solution, is_suitable=is_integer(2 * radius), radius=radius, square=radius**2)
