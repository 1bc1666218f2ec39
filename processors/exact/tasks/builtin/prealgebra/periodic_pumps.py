"""When cycling pumps first fill a tank, by the net gain and the peak of their common period."""

from fractions import Fraction
from itertools import accumulate
from math import isqrt, lcm
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_count, format_number, resolve_choices
from ...mathematics.arithmetic import format_mapping, list_divisors
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity == 0:
        rate, duration = rng.randint(2, 9), rng.randint(2, 12)
        statement = (
            f"A pump adds {rate} liters per minute to an empty [[tank|pool|barrel]] that holds {rate * duration} "
            f"liters. How many minutes does it [[take|need]] to fill it?"
        )
        steps = [rf"Divide the volume by the rate: ${rate * duration} \div {rate} = {duration}$."]
        parameters = {"pumps": [(rate, 1, 0)], "volume": 0, "capacity": rate * duration}
        return Instance(statement=resolve_choices(statement, rng), answer=duration, steps=steps, parameters=parameters)
    common_multiple = (12, 24, 60, 120, 180, 360)[min(5, isqrt(complexity * 2) // 2 - (complexity > 1))]
    cycles = rng.choices(
        [cycle for cycle in list_divisors(common_multiple) if 1 < cycle <= 12 + complexity // 2],
        k=1 + isqrt(complexity),
    )
    pumps = []
    for index, cycle in enumerate(cycles):
        on_time = rng.randrange(1, cycle)
        pumps.append(((-1) ** index * rng.randint(2, 9 + complexity), on_time, cycle - on_time))
    period = lcm(*cycles)
    rates = [
        sum(rate for rate, on_time, off_time in pumps if minute % (on_time + off_time) < on_time)
        for minute in range(period)
    ]
    levels = list(accumulate(rates, initial=0))
    gain, peak = levels[-1], max(levels)
    if not 0 < gain < peak or period < min(2 * complexity, common_multiple // 2):
        return None
    volume = rng.randint(5, 30) - min(levels)
    capacity = volume + peak + rng.randint(gain, (4 + complexity) * gain)
    period_count = -((volume + peak - capacity) // gain)
    remainder = capacity - volume - period_count * gain
    minute = next(minute for minute in range(period) if levels[minute + 1] >= remainder)
    extra_time = Fraction(remainder - levels[minute], rates[minute])
    answer = period_count * period + minute + extra_time
    switch_times = [time for time in range(1, period + 1) if time == period or rates[time] != rates[time - 1]]
    steps = [
        f"The whole schedule repeats every {period} minutes, the least common multiple of the cycle lengths.",
        f"The net rate is constant between switches. At each minute when it changes, the net gain in liters since "
        f"the start is {format_mapping({time: levels[time] for time in switch_times})}.",
        f"So a period adds {format_count(gain, 'liter')}, but the gain peaks at {peak} within it. The tank never "
        f"runs dry, and it becomes full in the first period whose peak reaches the capacity.",
        rf"That period follows $\lceil ({capacity} - {volume} - {peak})/{gain} \rceil = {period_count}$ complete "
        rf"ones, and the gain that it must supply is {remainder}.",
        rf"At minute {minute} of that period the gain is ${levels[minute]}$ and the net rate is {rates[minute]}, so "
        rf"the time is ${period_count} \cdot {period} + {minute} + {format_number(extra_time)} = "
        rf"{format_number(answer)}$ minutes.",
    ]
    descriptions = " ".join(
        f"Pump {index} {'adds' if rate > 0 else 'removes'} {abs(rate)} liters per minute for "
        f"{format_count(on_time, 'minute')}, then rests for {format_count(off_time, 'minute')}."
        for index, (rate, on_time, off_time) in enumerate(pumps, 1)
    )
    statement = resolve_choices(
        f"A [[tank|cistern|reservoir]] with a capacity of {capacity} liters contains {volume} liters. "
        f"{descriptions} The pumps start together, and each [[repeats its cycle|keeps repeating its cycle]]. "
        "After how many minutes is it full for the first time? Give an integer or an exact fraction.",
        rng,
    )
    return Instance(
        statement=statement,
        answer=answer,
        steps=steps,
        parameters={"pumps": pumps, "volume": volume, "capacity": capacity},
    )


TASK = Task(
    name="periodic_pumps",
    subject=Subject.PREALGEBRA,
    skills=("rates", "periodicity", "fractions"),
    levels=(0.2, 3.2),
    generate=generate_instance,
)
