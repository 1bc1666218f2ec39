"""The moments at which runners on a circular track coincide, by reduced fractions of their common period."""

from itertools import combinations
from math import gcd, isqrt
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_count, format_list, format_tuple, resolve_choices
from ...mathematics.arithmetic import compute_totient, format_mapping, list_divisors
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    group_size = 2 if complexity < 10 else 3
    runner_count = 2 + isqrt(complexity) + (complexity // 2 if group_size > 2 else 0)
    speeds = sorted(rng.sample(range(40, 50 + complexity * (4 + complexity)), runner_count))
    directions = [rng.choice((1, -1)) if complexity > 5 and index else 1 for index in range(len(speeds))]
    velocities = [speed * direction for speed, direction in zip(speeds, directions, strict=True)]
    length, period_count = rng.randrange(100, 401, 20), rng.randint(1, 3)
    duration = length * period_count
    if complexity == 0:
        difference = speeds[1] - speeds[0]
        answer = difference * period_count
        steps = [
            rf"The faster one gains ${difference} \cdot {duration} = {difference * duration}$ meters, and they meet "
            rf"once per lap gained: ${difference * duration} \div {length} = {answer}$."
        ]
    else:
        witnesses = {
            gcd(*(velocity - group[0] for velocity in group)): group for group in combinations(velocities, group_size)
        }
        maximal_gcds = [
            value for value in sorted(witnesses) if not any(other > value and other % value == 0 for other in witnesses)
        ]
        totients = {divisor: compute_totient(divisor) for value in maximal_gcds for divisor in list_divisors(value)}
        answer = period_count * sum(totients.values())
        entries = format_list(f"{value} for ${format_tuple(witnesses[value])}$" for value in maximal_gcds)
        steps = [
            rf"Write the time as ${length} \cdot p/q$ minutes, with $p/q$ in lowest terms, and count "
            rf"counterclockwise speeds as negative. A group is at one point exactly when $q$ divides all its "
            rf"differences of speeds.",
            f"For each group of {group_size}, take the greatest common divisor of its differences. Omitting those "
            f"that divide another leaves {entries}.",
            f"So $q$ is any divisor of one of these. In each period of {length} minutes, the number of fractions "
            f"in lowest terms for each $q$ is {format_mapping(totients)}.",
            rf"These add up to {sum(totients.values())}, and the time covers "
            rf"{format_count(period_count, 'period')}: ${period_count} \cdot {sum(totients.values())} = {answer}$.",
        ]
    noun = rng.choice(("runners", "cyclists", "robots", "skaters"))
    clauses = [
        f"{name} at {format_list(values)}"
        for name, direction in (("clockwise", 1), ("counterclockwise", -1))
        if (values := [abs(velocity) for velocity in velocities if velocity * direction > 0])
    ]
    statement = resolve_choices(
        f"On a circular track of length {length} meters, {len(speeds)} {noun} start together from one point. Each "
        f"keeps a different constant speed, in meters per minute: they move {', and '.join(clauses)}. "
        f"[[Find|Determine]] the number of moments after the start, up to and including {duration} minutes, at "
        f"which {f'at least {group_size} of them' if complexity else 'both'} are at the same point.",
        rng,
    )
    parameters = {"velocities": velocities, "length": length, "duration": duration, "group_size": group_size}
    return Instance(statement=statement, answer=answer, steps=steps, parameters=parameters)


TASK = Task(
    name="runner_meetings",
    subject=Subject.PREALGEBRA,
    skills=("relative_speed", "fractions", "divisors"),
    levels=(0.5, 4.0),
    generate=generate_instance,
)
