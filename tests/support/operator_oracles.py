"""An independent implementation of each operator, by brute force or numerical methods."""

import cmath
import math
from fractions import Fraction
from functools import cache
from itertools import combinations, count, pairwise, permutations, product

import numpy as np

INTEGER_RANGE = range(-2000, 2001)
ANGLES = np.linspace(0, 2 * np.pi, 20_001)


def get_only_item(candidates):
    (item,) = candidates
    return item


def count_items(items):
    return sum(1 for _ in items)


def find_divisors(n):
    return [d for d in range(1, n + 1) if n % d == 0]


def solve_linear_system(matrix, right_hand_side):
    return np.linalg.solve(np.array(matrix, float), np.array(right_hand_side, float))


def find_root(function, low, high):
    """Return the point between `low` and `high` at which `function` changes sign, by bisection."""
    for _ in range(80):
        middle = (low + high) / 2
        low, high = (middle, high) if (function(middle) > 0) == (function(low) > 0) else (low, middle)
    return low


def find_minimum(function, low, high):
    return function(find_root(lambda x: function(x + 1e-6) - function(x - 1e-6), low, high))


def compute_multiplicity(n, base):
    return next(power for power in count() if n % base ** (power + 1))


def count_paths(a, b, blocked_point=None):
    """Return the number of lattice paths from (0, 0) to (`a`, `b`) that avoid `blocked_point`."""

    @cache
    def count_paths_to(x, y):
        return (
            0
            if x < 0 or y < 0 or (x, y) == blocked_point
            else 1
            if x == y == 0
            else count_paths_to(x - 1, y) + count_paths_to(x, y - 1)
        )

    return count_paths_to(a, b)


def count_ordered_sums(n, part_count, cap):
    """Return the number of sequences of `part_count` integers from 1 to `cap` whose sum is `n`."""
    generating_function = np.polynomial.Polynomial([0] + [1] * cap) ** part_count
    return generating_function.coef[n]


def count_spaced_choices(n, r, is_circular):
    """Return the number of ways to choose `r` of `n` positions with no two adjacent."""
    subsets = combinations(range(n), r)
    return count_items(c for c in subsets if all(y - x > 1 for x, y in pairwise(c + (c[0] + n,) * is_circular)))


def compute_expected_changes(a, b):
    """Return the expected number of colour changes in a shuffled row of `a` red and `b` blue tiles."""

    @cache
    def compute_expectation(same_colour_count, other_colour_count):
        """Return the expectation for the remaining tiles, of which `same_colour_count` match the previous tile."""
        same_colour_term = same_colour_count and same_colour_count * compute_expectation(
            same_colour_count - 1, other_colour_count
        )
        other_colour_term = other_colour_count and other_colour_count * (
            1 + compute_expectation(other_colour_count - 1, same_colour_count)
        )
        return (same_colour_term + other_colour_term) / (same_colour_count + other_colour_count or 1)

    return (a * compute_expectation(a - 1, b) + b * compute_expectation(b - 1, a)) / (a + b)


def fit_monic_polynomial(a, degree, value_at_zero):
    """Return the monic polynomial that equals a * x at 1, 2 and 3, and `value_at_zero` at 0 if `degree` is 4."""
    points = [(1, a), (2, 2 * a), (3, 3 * a), (0, value_at_zero)][:degree]
    return np.poly1d([1, *solve_linear_system(np.vander([x for x, _ in points]), [y - x**degree for x, y in points])])


def compute_roots(numbers):
    return np.roots([1, -numbers.total, numbers.product])


def compute_vertices(figure):
    """Return the vertices A, B and C in the complex plane."""
    a, b, c = figure[:3]
    angle_at_a = find_root(lambda angle: abs(cmath.rect(b, angle) - c) - a, 0, math.pi)
    return 0, c, cmath.rect(b, angle_at_a)


def build_triangle(a, b, c):
    return a, b, c, c * compute_vertices((a, b, c))[2].imag / 2


def compute_incentre(figure):
    return sum(side * vertex for side, vertex in zip(figure[:3], compute_vertices(figure), strict=True)) / sum(
        figure[:3]
    )


def compute_circumcentre(figure):
    _, b, c = compute_vertices(figure)
    return complex(*solve_linear_system([[2 * b, 0], [2 * c.real, 2 * c.imag]], [b * b, abs(c) ** 2]))


def compute_square_side(figure):
    _, b, c = compute_vertices(figure)
    return find_root(lambda y: (b + (c - b) * y / c.imag).real - (c * y / c.imag).real - y, 0, c.imag)


def compute_box_diagonal(edges, surface):
    """Return the diagonal of the box with a square base, total edge length `edges` and area `surface`."""
    side = find_root(lambda x: 2 * x * x + 4 * x * (edges / 4 - 2 * x) - surface, 0, edges / 12)
    return math.hypot(side, side, edges / 4 - 2 * side)


def compute_fourth_distance(a, b, c):
    """Return OD for a point O in rectangle ABCD, where `a`, `b` and `c` are OA, OB and OC.

    O is the origin, and B is rotated around it until A and C can lie on the sides through B.
    """
    angles = np.linspace(0, np.pi / 2, 2001)
    x, y = b * np.cos(angles), b * np.sin(angles)
    x, y = next((x, y) for x, y in zip(x, y, strict=True) if y < a and x < c)
    return math.hypot(math.sqrt(a * a - y * y), math.sqrt(c * c - x * x))


def compute_sine_and_cosine(angle):
    return math.sin(angle), math.cos(angle)


def to_radians(theta):
    return math.atan2(theta.sine, theta.cosine)


def split_complex(z):
    return z.real, z.imag


def compute_polygon_area(*points):
    return abs(sum((p.conjugate() * q).imag for p, q in pairwise((*points, points[0])))) / 2


def list_terms(sequence, n):
    return [sequence.first + i * sequence.difference for i in range(n)]


def find_largest_unreachable(a, b):
    return max(set(range(a * b)) - {a * x + b * y for x in range(b) for y in range(a)})


def compute_trigonometric_cubes(a, b):
    angle = find_root(lambda t: math.sin(t) + math.cos(t) - a / b, math.pi / 4, math.pi)
    return math.sin(angle) ** 3 + math.cos(angle) ** 3


ORACLES = {
    "addition": lambda a, b: len("x" * a + "y" * b),
    "subtraction": lambda a, b: len(range(b, a)),
    "multiplication": lambda a, b: sum([a] * b),
    "division": lambda a, b: len(range(0, a, b)),
    "order_of_operations": lambda c, a, b: sum([b] * a, c),
    "fraction_of": lambda numerator, denominator, n: count_items(i for i in range(n) if i % denominator < numerator),
    "percent_of": lambda p, n: get_only_item(x for x in INTEGER_RANGE if 100 * x == p * n),
    "mean": lambda *scores: np.mean(scores),
    "fraction_sum": lambda a, b, c, d: a / b + c / d,
    "ratio_share": lambda a, b, n: get_only_item(x for x in range(n) if (n - x) * b == x * a),
    "missing_score": lambda n, old, new: get_only_item(x for x in range(101) if sum([old] * n, x) / (n + 1) == new),
    "successive_changes": lambda n, p, q: (raised_value := n + n * p / 100) - raised_value * q / 100,
    "joint_work": lambda a, b: find_root(lambda t: t / a + t / b - 1, 0, 50),
    "average_speed": lambda a, b: 2 / (1 / a + 1 / b),
    "dilution": lambda n, p, q: find_root(lambda water: n * p / (n + water) - q, 0, 2000),
    "one_step_equation": lambda a, c: get_only_item(x for x in INTEGER_RANGE if x + a == c),
    "substitution": lambda a, b, n: np.polyval([a, b], n),
    "two_step_equation": lambda a, b, c: get_only_item(x for x in INTEGER_RANGE if a * x + b == c),
    "unknown_on_both_sides": lambda a, b, d, c: get_only_item(x for x in INTEGER_RANGE if a * (x + b) == d * x + c),
    "sum_and_difference": lambda total, gap: get_only_item(x for x in INTEGER_RANGE if x - (total - x) == gap),
    "linear_system": lambda a, b, c, d, e: solve_linear_system([[a, b], [1, d]], [c, e]).sum(),
    "quadratic_value": lambda a, b, c, n: np.polyval([a, b, c], n),
    "composition": lambda a, b, c, n: np.poly1d([1, 0, c])(np.poly1d([a, b]))(n),
    "larger_root": lambda b, c: max(np.roots([1, b, c])),
    "quadratic_minimum": lambda a, b, c: min(a * x * x + b * x + c for x in INTEGER_RANGE),
    "tangent_line": lambda b, c, a: min(x * x + b * x + c - a * x for x in INTEGER_RANGE),
    "slope": lambda a, b, c, d: np.polyfit([a, c], [b, d], 1)[0],
    "intercept": lambda a, b, c, d: np.polyfit([a, c], [b, d], 1)[1],
    "progression": lambda first, gap: (first, gap),
    "progression_from_terms": lambda i, a, n, b: solve_linear_system([[1, i - 1], [1, n - 1]], [a, b]),
    "progression_from_sums": lambda n, a, b: solve_linear_system(
        [[n, sum(range(n))], [n, sum(range(n, 2 * n))]], [a, b]
    ),
    "nth_term": lambda sequence, n: list_terms(sequence, n)[-1],
    "progression_sum": lambda sequence, n: sum(list_terms(sequence, n)),
    "power": lambda a, n: math.exp(n * math.log(a)),
    "logarithm": lambda base, n: compute_multiplicity(n, base),
    "logarithmic_equation": lambda b, n, gap: find_root(lambda x: math.log(x, b) + math.log(x + gap, b) - n, 0.01, 500),
    "geometric_term": lambda a, r, n: math.prod([r] * (n - 1), start=a),
    "geometric_series": lambda a, r: sum(a / r**i for i in range(80)),
    "weighted_series": lambda a, b, r: sum((a * i + b) / r**i for i in range(1, 80)),
    "telescoping_sum": lambda low, n: sum(1 / (i * i + i) for i in range(low, n + 1)),
    "remainder_theorem": lambda a, b, c, n: np.polydiv([1, a, b, c], [1, n])[1][-1],
    "cubic_through_line": lambda a, n: fit_monic_polynomial(a, 3, None)(n),
    "quartic_through_line": lambda a, n: fit_monic_polynomial(a, 4, value_at_zero=a + n)([n, 4 - n]).sum(),
    "pair": lambda total, product: (total, product),
    "quadratic_roots": lambda b, c: (np.roots([1, b, c]).sum(), np.roots([1, b, c]).prod()),
    "reciprocal_sum": lambda numbers: (1 / compute_roots(numbers)).sum(),
    "sum_of_squares": lambda numbers: (compute_roots(numbers) ** 2).sum(),
    "sum_of_cubes": lambda numbers: (compute_roots(numbers) ** 3).sum(),
    "sum_of_fifth_powers": lambda numbers: (compute_roots(numbers) ** 5).sum(),
    "cubic_power_sum": lambda a, b, c: (np.roots([1, a, b, c]) ** 3).sum(),
    "am_gm_minimum": lambda a, b: find_minimum(lambda x: a * x + b / x, 0.01, 50),
    "functional_equation": lambda a, total, n: solve_linear_system([[1, a], [a, 1]], [n**2, (total - n) ** 2])[0],
    "remainder": lambda n, m: range(n, -1, -m)[-1],
    "next_multiple": lambda m, n: next(x for x in count(0, m) if x > n),
    "gcd": lambda a, b: max(set(find_divisors(a)) & set(find_divisors(b))),
    "lcm": lambda a, b: next(x for x in count(a, a) if x % b == 0),
    "gcd_of_powers": lambda base, a, b: math.gcd(base**a - 1, base**b - 1),
    "largest_prime_factor": lambda n: max(d for d in find_divisors(n) if len(find_divisors(d)) == 2),
    "divisor_count": lambda n: len(find_divisors(n)),
    "divisor_sum": lambda n: sum(find_divisors(n)),
    "totient": lambda n: count_items(i for i in range(1, n) if Fraction(i, n).denominator == n),
    "square_divisors": lambda n: count_items(i for i in range(1, 200_000) if math.factorial(n) % (i * i) == 0),
    "unit_fraction_pairs": lambda n: count_items(x for x in range(n + 1, n * n + n + 1) if n * x % (x - n) == 0),
    "from_base": lambda digits, base: int(str(digits), base),
    "units_digit": lambda a, n: pow(a, n, 10),
    "power_remainder": lambda a, n, m: pow(a, n, m),
    "tower_remainder": lambda a, b, n, m: pow(a, b**n, m),
    "two_remainders": lambda r, m, s, n: next(x for x in count(1) if x % m == r and x % n == s),
    "largest_unreachable": find_largest_unreachable,
    "factorial_zeros": lambda n: len(digits := str(math.factorial(n))) - len(digits.rstrip("0")),
    "factorial_zeros_in_base": lambda n, base: compute_multiplicity(math.factorial(n), base),
    "largest_dividing_shift": lambda a, b: max(j for j in range(2000) if (j * j + b) % (j + a) == 0),
    "count_range": lambda low, high: count_items(x for x in INTEGER_RANGE if low <= x <= high),
    "product_rule": lambda a, b: count_items(product(range(a), range(b))),
    "arrangements": lambda n: count_items(permutations(range(n))),
    "ordered_choice": lambda n: count_items(permutations(range(n), 3)),
    "pairs": lambda n: count_items(combinations(range(n), 2)),
    "combinations": lambda n, r: count_items(combinations(range(n), r)),
    "mixed_committee": lambda a, b, r: count_items(c for c in combinations("T" * a + "S" * b, r) if len(set(c)) == 2),
    "lattice_paths": count_paths,
    "blocked_paths": lambda a, b, c, d: count_paths(a, b, (c, d)),
    "stars_and_bars": lambda n, r: count_ordered_sums(n, r, n),
    "bounded_sums": count_ordered_sums,
    "spaced_choice": lambda n, r: count_spaced_choices(n, r, is_circular=False),
    "spaced_choice_on_circle": lambda n, r: count_spaced_choices(n, r, is_circular=True),
    "run_free_strings": lambda n: count_items(i for i in range(2**n) if "111" not in bin(i)),
    "inclusion_exclusion": lambda n, a, b: count_items(x for x in range(1, n + 1) if x % a == 0 or x % b == 0),
    "single_draw": lambda a, b: np.mean([1] * a + [0] * b),
    "matching_draws": lambda a, b: np.mean([x == y for x, y in permutations("R" * a + "B" * b, 2)]),
    "dice_total": lambda faces, total: np.mean([x + y == total for x, y in product(range(1, faces + 1), repeat=2)]),
    "expected_changes": compute_expected_changes,
    "third_angle": lambda a, b: math.degrees(math.acos(-math.cos(math.radians(a + b)))),
    "interior_angle": lambda n: math.degrees(2 * math.asin(math.cos(math.pi / n))),
    "rectangle_area": lambda a, b: compute_polygon_area(0, a, complex(a, b), b * 1j),
    "rectangle_perimeter": lambda a, b: sum(abs(p - q) for p, q in pairwise((0, a, complex(a, b), b * 1j, 0))),
    "triangle_area": lambda a, b: compute_polygon_area(0, a, complex(1, b)),
    "hypotenuse": math.hypot,
    "box_diagonal": math.hypot,
    "box_from_totals": compute_box_diagonal,
    "point_in_rectangle": compute_fourth_distance,
    "circle": lambda r: (abs(cmath.rect(r, 1)) ** 2,),
    "circle_from_chord": lambda chord, gap: (
        find_root(lambda r: 2 * r * math.sin(math.acos(gap / r)) - chord, gap, 50) ** 2,
    ),
    "circle_from_equation": lambda a, b, c: (np.ptp(np.roots([1, a, -b * b / 4 - c])) ** 2 / 4,),
    "incircle": lambda figure: (compute_incentre(figure).imag ** 2,),
    "circle_area": lambda figure: compute_polygon_area(*math.sqrt(figure.square) * np.exp(1j * ANGLES[::4])) / math.pi,
    "inscribed_square": lambda figure: compute_polygon_area(*(math.sqrt(figure.square) * 1j**i for i in range(4))),
    "right_triangle": lambda a, b: build_triangle(a, b, math.hypot(a, b)),
    "triangle_from_sides": build_triangle,
    "altitude": lambda figure: compute_vertices(figure)[2].imag,
    "inradius": lambda figure: compute_incentre(figure).imag,
    "square_in_triangle": compute_square_side,
    "centre_distance": lambda figure: abs(compute_incentre(figure) - compute_circumcentre(figure)),
    "radians_to_degrees": lambda a, b: math.degrees(a * math.pi / b),
    "wave_maximum": lambda a, b: max(a * np.sin(ANGLES) + b),
    "combined_wave": lambda a, b: max(a * np.sin(ANGLES) + b * np.cos(ANGLES)),
    "quadratic_wave": lambda a, b, c: np.linalg.eigvalsh([[a, b / 2], [b / 2, c]])[-1],
    "acute_angle": lambda a, c: compute_sine_and_cosine(math.asin(a / c)),
    "obtuse_angle": lambda a, c: compute_sine_and_cosine(math.pi - math.asin(a / c)),
    "triangle_angle": lambda figure: compute_sine_and_cosine(cmath.phase(compute_vertices(figure)[2])),
    "tangent": lambda theta: math.tan(to_radians(theta)),
    "double_angle": lambda theta: math.sin(2 * to_radians(theta)),
    "half_angle": lambda theta: math.tan(to_radians(theta) / 2),
    "tangent_of_sum": lambda a, b: math.tan(math.atan(a) + math.atan(b)),
    "trigonometric_cubes": compute_trigonometric_cubes,
    "law_of_cosines": lambda a, b: abs(cmath.rect(a, math.radians(120)) - b),
    "dot_product": lambda a, b, c, d: np.dot([a, b], [c, d]),
    "determinant": lambda a, b, c, d: np.linalg.det([[a, b], [c, d]]),
    "plane_distance": lambda a, b, c, d: np.linalg.norm(np.linalg.pinv([[a, b, c]]) * d),
    "complex_number": lambda a, b: (a, b),
    "complex_product": lambda a, b, c, d: split_complex(complex(a, b) * complex(c, d)),
    "complex_equation": lambda n, a, b: get_only_item(
        (x, y) for x, y in product(range(-20, 21), repeat=2) if n * complex(x, y) + 1j * complex(x, -y) == complex(a, b)
    ),
    "modulus": lambda z: abs(complex(*z)),
    "rotation_triangle": lambda z: compute_polygon_area(complex(*z), 1j * complex(*z), -complex(*z)),
    "roots_of_unity_product": lambda a, n: math.prod(a - cmath.rect(1, 2 * math.pi * i / n) for i in range(1, n)),
}
