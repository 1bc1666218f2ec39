"""The fraction with the k-th smallest denominator in an interval, by mediants of neighboring fractions."""

from fractions import Fraction
from heapq import heappop, heappush
from math import floor
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_number, format_ordinal, resolve_choices
from ...protocol import Instance, Task

type Ratio = tuple[int, int]


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    denominator_limit = 9 + 4 * complexity**2
    lower = Fraction(rng.randint(1, denominator_limit - 1), denominator_limit + rng.randrange(3 + 9 * complexity))
    denominator = rng.randint(denominator_limit // 3, denominator_limit)
    upper = Fraction(floor(lower * denominator) + 1, denominator)
    if upper >= 1:
        return None
    rank = 1 + complexity // 2 + complexity // 4
    steps = [
        r"If $\frac{a}{b} < \frac{c}{d}$ and $bc - ad = 1$, the fraction between them with the smallest "
        r"denominator is the mediant $\frac{a + c}{b + d}$, and it has the same relation to both. Start from "
        r"$\frac{0}{1}$ and $\frac{1}{1}$, and always split the relevant gap whose mediant has the smallest "
        r"denominator."
    ]
    gaps: list[tuple[int, Ratio, Ratio]] = [(2, (0, 1), (1, 1))]
    fractions, outliers = [], []
    while len(fractions) < rank:
        denominator, left, right = heappop(gaps)
        mediant = (left[0] + right[0], denominator)
        value = Fraction(*mediant)
        if value > lower:
            heappush(gaps, (left[1] + denominator, left, mediant))
        if value < upper:
            heappush(gaps, (denominator + right[1], mediant, right))
        if not lower < value < upper:
            outliers.append(f"${format_number(value)}$ (too {'small' if value <= lower else 'large'})")
            if len(outliers) > 8 + complexity:
                return None
            continue
        if outliers:
            steps.append(
                f"The next mediants narrow the range: {format_list(outliers)}."
                if len(outliers) > 1
                else f"The next mediant is {outliers[0]}."
            )
        outliers = []
        fractions.append(value)
        steps.append(
            rf"The mediant of $\frac{{{left[0]}}}{{{left[1]}}}$ and $\frac{{{right[0]}}}{{{right[1]}}}$ is "
            rf"${format_number(value)}$, the {format_ordinal(len(fractions))} fraction in the interval."
        )
    target = (
        "the one with the smallest denominator"
        if rank == 1
        else (
            f"the {format_ordinal(rank)} when they are sorted by increasing denominator, with ties sorted by "
            f"increasing numerator"
        )
    )
    statement = resolve_choices(
        f"[[Consider|Take]] all fractions in lowest terms, with positive denominators, that [[lie|are]] strictly "
        f"between ${format_number(lower)}$ and ${format_number(upper)}$. [[Find|Determine]] {target}.",
        rng,
    )
    return Instance(
        statement=statement,
        answer=fractions[-1],
        steps=steps,
        parameters={"lower": str(lower), "upper": str(upper), "rank": rank},
    )


TASK = Task(
    name="intermediate_fractions",
    subject=Subject.PREALGEBRA,
    skills=("comparing_fractions", "mediants"),
    levels=(0.5, 4.0),
    generate=generate_instance,
)
