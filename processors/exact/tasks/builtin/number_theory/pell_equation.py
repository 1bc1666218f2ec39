"""The smallest solutions of a generalized Pell equation, by the convergents of a square root."""

from collections.abc import Iterator
from itertools import islice, takewhile
from math import isqrt, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import factorise, format_list, format_math_list, format_product, format_tuple, resolve_choices
from ...mathematics.arithmetic import PRIMES, format_total, merge_congruences
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    radicand = rng.randint(2, 30 + 8 * complexity**2)
    if isqrt(radicand) ** 2 == radicand:
        return None
    if complexity >= 10:
        return _generate_large_norm(radicand, complexity, rng)
    convergents = list(islice(_iterate_convergents(radicand), 2 + complexity))
    norms = [x * x - radicand * y * y for _, x, y in convergents]
    # From complexity 6 the norm may have a square factor, so that solutions need not be coprime.
    norm = rng.choice(norms[complexity // 2 :]) * (rng.choice((1, 4, 9)) if complexity > 5 else 1)
    if norm * norm >= radicand or len(set(norms)) < complexity // 3:
        return None
    scales = [scale for scale in range(1, abs(norm) + 1) if norm % scale**2 == 0]
    solutions = sorted(
        (scale * y, scale * x)
        for (_, x, y), value in zip(convergents, norms, strict=True)
        for scale in scales
        if value * scale**2 == norm
    )
    solutions = [(y, x) for y, x in solutions if y <= convergents[-1][2]]
    if not solutions:
        return None
    steps = [
        rf"Since $\lvert {norm} \rvert < \sqrt{{{radicand}}}$, every positive solution has $x/y$ equal to a "
        rf"convergent $p/q$ of $\sqrt{{{radicand}}}$."
        + (
            f" The common factor $g$ of $x$ and $y$ can be {format_list(scales, 'or')}, and then $p^2 - "
            f"{radicand}q^2 = {norm}/g^2$."
            if len(scales) > 1
            else ""
        ),
        rf"The continued fraction of $\sqrt{{{radicand}}}$ begins with "
        rf"{format_list(term for term, _, _ in convergents)}.",
    ]
    for (term, x, y), value in zip(convergents, norms, strict=True):
        if y <= solutions[-1][0]:
            steps.append(f"The term {term} gives the convergent ${x}/{y}$, with $p^2 - {radicand}q^2 = {value}$.")
    values = [y for y, _ in solutions]
    steps.append(
        f"Later convergents have larger denominators, so the solutions begin with $(x, y) = "
        f"{', '.join(format_tuple((x, y)) for y, x in solutions)}$."
    )
    if len(values) > 1:
        steps.append(f"The sum is ${format_total(values)}$.")
    target = f"sum of the {len(values)} smallest values" if len(values) > 1 else "smallest value"
    statement = resolve_choices(
        f"[[Consider the solutions of|Consider the pairs $(x, y)$ that satisfy]] $x^2 - {radicand}y^2 = {norm}$ "
        f"[[in|with]] positive integers $x$ and $y$. [[Find|Determine]] the {target} of $y$.",
        rng,
    )
    parameters = {"radicand": radicand, "norm": norm, "solution_count": len(values)}
    return Instance(statement=statement, answer=sum(values), steps=steps, parameters=parameters)


def _generate_large_norm(radicand: int, complexity: int, rng: Random) -> Instance | None:
    """Use a squarefree norm with many prime factors, so that each square root of `radicand` modulo it is a case."""
    prime_count = 2 + complexity // 16
    split_primes = [prime for prime in PRIMES[1 : 6 + 2 * prime_count] if pow(radicand, prime // 2, prime) == 1]
    if radicand < 5 or len(split_primes) < prime_count:
        return None
    primes = sorted(rng.sample(split_primes, prime_count))
    norm = rng.choice((1, -1)) * prod(primes)
    if any(pow(norm, prime // 2, prime) == prime - 1 for prime in factorise(radicand) if prime > 2):
        return None  # no solution modulo that prime
    bound = 10 ** (len(str(isqrt(abs(norm)))) + 1 + complexity // 25)
    local_roots = {prime: [root for root in range(prime) if (root * root - radicand) % prime == 0] for prime in primes}
    congruences = [(0, 1)]
    for prime, roots in local_roots.items():
        congruences = [pair for old in congruences for root in roots if (pair := merge_congruences(old, (root, prime)))]
    steps = [
        rf"Since $N = {abs(norm)} = {format_product(primes)}$ is squarefree, $y$ is coprime to $N$. So $x = Np - zy$ "
        rf"for an integer $p$ and a root $z$ of $z^2 \equiv {radicand} \pmod{{N}}$.",
        rf"The equation gives $\lvert p/y - (z + \sqrt{{{radicand}}})/N \rvert = 1/(y(x + y\sqrt{{{radicand}}})) < "
        rf"1/(2y^2)$, so $p/y$ is a convergent of $(z + \sqrt{{{radicand}}})/N$. Expand until $y$ exceeds {bound}.",
        "The roots are "
        + format_list(rf"$\pm {roots[0]}$ modulo {prime}" for prime, roots in local_roots.items())
        + f", which combine to {len(congruences)} values of $z$.",
    ]
    values = []
    for root, _ in sorted(congruences):
        convergents = list(takewhile(lambda item: item[2] <= bound, _iterate_convergents(radicand, root, abs(norm))))
        pairs = [(abs(norm) * p - root * y, y) for _, p, y in convergents]
        solutions = [(x, y) for x, y in pairs if x > 0 and x * x - radicand * y * y == norm]
        values += [y for _, y in solutions]
        steps.append(
            f"For $z = {root}$, the terms are {format_list(term for term, _, _ in convergents)}. Their convergents "
            + (
                f"give the solution{'s' * (len(solutions) > 1)} {format_math_list(map(format_tuple, solutions))}."
                if solutions
                else "give no solution."
            )
        )
    if len(values) < 2 + complexity // 12:
        return None
    steps.append(f"The sum is ${format_total(values)}$.")
    statement = resolve_choices(
        f"[[Consider|Take]] all pairs $(x, y)$ of positive integers with $x^2 - {radicand}y^2 = {norm}$ and "
        rf"$y \le {bound}$. [[Find|Determine]] the sum of $y$ over these pairs.",
        rng,
    )
    parameters = {"radicand": radicand, "norm": norm, "bound": bound}
    return Instance(statement=statement, answer=sum(values), steps=steps, parameters=parameters)


def _iterate_convergents(radicand: int, offset: int = 0, divisor: int = 1) -> Iterator[tuple[int, int, int]]:
    """Yield each continued fraction term of (`offset` + sqrt(`radicand`)) / `divisor`, with its convergent."""
    previous_x, x, previous_y, y = 0, 1, 1, 0
    while True:
        term = (isqrt(radicand) + offset + (divisor < 0)) // divisor
        previous_x, x, previous_y, y = x, term * x + previous_x, y, term * y + previous_y
        yield term, x, y
        offset = term * divisor - offset
        divisor = (radicand - offset**2) // divisor


TASK = Task(
    name="pell_equation",
    subject=Subject.NUMBER_THEORY,
    skills=("pell_equation", "continued_fractions"),
    levels=(0.6, 5.5),
    generate=generate_instance,
)
