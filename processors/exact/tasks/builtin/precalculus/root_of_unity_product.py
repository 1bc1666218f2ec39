"""The product of a polynomial's values at roots of unity, by exchanging the two sets of roots."""

from random import Random

from ......schemas.problem import Subject
from ...formatting import format_matrix, format_polynomial, resolve_choices
from ...mathematics.elimination import compute_determinant
from ...mathematics.scaling import taper_complexity
from ...protocol import Instance, Task
from ._mobius import list_mobius_terms


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    degree, is_primitive = 1 + (size + 2) // 4, complexity >= 7
    order = rng.randint(2 + size, 4 + 2 * size)
    bound = 9 if degree == 1 else 3
    polynomial = [*(rng.randint(-bound, bound) for _ in range(degree)), 1]
    modulus = _compute_cyclotomic(order) if is_primitive else [-1, *[0] * (order - 1), 1]
    root_count = len(modulus) - 1
    if not polynomial[0] or root_count < degree or (is_primitive and root_count == order - 1):
        return None
    steps = [
        f"These values of $z$ are the roots of {'the cyclotomic polynomial ' * is_primitive}$Q(x) = "
        f"{format_polynomial(modulus)}$.",
        f"Write $P(z)$ as the product of $z - r$ over the roots $r$ of $P$. Exchanging the two products gives "
        f"$(-1)^{{{degree * root_count}}}$ times the product of the values $Q(r)$.",
    ]
    remainder = [0] * degree
    for exponent in reversed(range(len(modulus))):
        remainder = _multiply_by_variable(remainder, polynomial)
        remainder[0] += modulus[exponent]
        if degree > 1 and exponent <= root_count - degree:
            if exponent == root_count - degree:
                steps.append(
                    "Reduce $Q$ modulo $P$ by Horner's rule: multiply by $x$, add the next coefficient, and reduce."
                )
            steps.append(
                f"After the coefficient of degree {exponent}, the remainder is ${format_polynomial(remainder)}$."
            )
    matrix = [remainder]
    while len(matrix) < degree:
        matrix.append(_multiply_by_variable(matrix[-1], polynomial))
    if degree == 1:
        steps.append(f"The only root is $r = {-polynomial[0]}$, and $Q({-polynomial[0]}) = {remainder[0]}$.")
    else:
        steps.append(
            "The values $Q(r)$ are the eigenvalues of multiplication by this remainder modulo $P$, so their product is "
            f"the determinant of its matrix in the basis of powers of $x$, ${format_matrix(matrix)}$."
        )
    try:
        determinant = compute_determinant(matrix, steps)
    except ZeroDivisionError:  # a leading minor is 0
        return None
    if abs(determinant) < 2:
        return None
    total = (-1) ** (degree * root_count) * determinant
    steps.append(f"With the sign, the product is ${total}$.")
    roots = (
        rf"$z = e^{{2\pi i k/{order}}}$ with $1 \le k \le {order}$ and $\gcd(k, {order}) = 1$"
        if is_primitive
        else f"$z$ with $z^{{{order}}} = 1$"
    )
    statement = (
        f"[[Let|Define]] $P(x) = {format_polynomial(polynomial)}$. [[Find|Compute|Evaluate]] the product of $P(z)$ "
        f"over all complex numbers {roots}."
    )
    parameters = {"polynomial": polynomial, "order": order, "is_primitive": is_primitive}
    return Instance(statement=resolve_choices(statement, rng), answer=total, steps=steps, parameters=parameters)


def _multiply_by_variable(remainder: list[int], polynomial: list[int]) -> list[int]:
    """Return x times `remainder`, modulo the monic `polynomial`. Coefficients are in order of increasing degree."""
    return [a - remainder[-1] * b for a, b in zip([0, *remainder[:-1]], polynomial[:-1], strict=True)]


def _compute_cyclotomic(order: int) -> list[int]:
    """Return the coefficients of the cyclotomic polynomial of `order` > 1, as a product of powers of 1 - x^d."""
    terms = list_mobius_terms(order)
    coefficients = [1] + [0] * sum(sign * divisor for divisor, sign in terms)
    for divisor, sign in terms:
        exponents = range(divisor, len(coefficients))
        for exponent in reversed(exponents) if sign > 0 else exponents:
            coefficients[exponent] -= sign * coefficients[exponent - divisor]
    return coefficients


TASK = Task(
    name="root_of_unity_product",
    subject=Subject.PRECALCULUS,
    skills=("roots_of_unity", "resultants"),
    levels=(0.9, 5.5),
    generate=generate_instance,
)
