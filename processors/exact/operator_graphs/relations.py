"""The operators that may be linked in one problem, and those that share their reasoning across subjects."""

from .operators import Operator
from .subjects import algebra, counting, geometry, intermediate_algebra, number_theory, prealgebra, precalculus

_GCD_AND_LCM = (number_theory.gcd, number_theory.lcm, number_theory.gcd_of_powers)
_PRODUCTS = (counting.arrangements, counting.combinations)

# For each operator, the operators whose result may be passed as its `LINKED_PARAMETER`. Only pairs that form one
# coherent question are listed, such as counting the divisors of a factorial. Other pairs would be two unrelated steps.
LINK_SOURCES: dict[Operator, tuple[Operator, ...]] = {
    number_theory.largest_prime_factor: (number_theory.gcd_of_powers, *_PRODUCTS),
    number_theory.divisor_count: (*_GCD_AND_LCM, *_PRODUCTS),
    number_theory.divisor_sum: (*_GCD_AND_LCM, counting.arrangements),
    number_theory.totient: (number_theory.lcm, counting.arrangements),
}
LINKED_PARAMETER = "n"

# The operators of a group apply the same reasoning in different subjects.
_ANALOGUE_GROUPS = (
    (prealgebra.subtraction, algebra.one_step_equation, counting.count_range, geometry.third_angle),
    (prealgebra.multiplication, counting.product_rule, geometry.rectangle_area),
    (prealgebra.division, number_theory.remainder, number_theory.next_multiple),
    (prealgebra.order_of_operations, algebra.substitution, precalculus.dot_product),
    (prealgebra.fraction_of, prealgebra.percent_of, counting.single_draw, precalculus.radians_to_degrees),
    (algebra.quadratic_value, intermediate_algebra.remainder_theorem, number_theory.from_base),
    (algebra.progression_sum, counting.pairs),
    (geometry.hypotenuse, precalculus.modulus),
    (geometry.box_from_totals, intermediate_algebra.sum_of_cubes, precalculus.trigonometric_cubes),
    (counting.inclusion_exclusion, number_theory.totient),
)
ANALOGUES = {
    operator: [analogue for analogue in group if analogue is not operator]
    for group in _ANALOGUE_GROUPS
    for operator in group
}
