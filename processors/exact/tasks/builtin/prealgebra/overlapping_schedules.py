"""Days with exactly k of several periodic events, by common multiples and inclusion-exclusion."""

from math import comb, isqrt
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_count, format_sum, resolve_choices
from ...mathematics.arithmetic import list_divisors, merge_congruences
from ...protocol import Instance, Task

_SETTINGS = (
    ("Guard", "guard", "is on duty", "are on duty"),
    ("Ship", "ship", "is in port", "are in port"),
    ("Club", "club", "meets", "meet"),
)
_PERIODS = tuple(period for period in list_divisors(5040) if period > 1)
# These share fewer factors, so more groups can coincide.
_SPARSE_PERIODS = tuple(period for period in list_divisors(180180) if period > 3)


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    event_count = 1 + isqrt(3 * complexity)
    pool = _PERIODS[complexity // 7 : 8 + complexity] if complexity < 12 else _SPARSE_PERIODS[: 6 + complexity // 3]
    periods = sorted(rng.sample(pool, event_count))
    starts = [rng.randint(1, period) if complexity > 2 else period for period in periods]
    day_count = rng.randint(20, 60 + 40 * complexity**2)
    multiplicity = 1 if complexity < 8 else rng.randint(1, 3)
    labels = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"[:event_count]
    groups = {label: (start % period, period) for label, start, period in zip(labels, starts, periods, strict=True)}
    events, steps, terms = dict(groups), [], []
    group_count = 0
    if complexity:
        steps.append(
            "A group either never coincides, or coincides once in each least common multiple of its periods. "
            "Count the common days of every group that can coincide."
        )
    for size in range(1, event_count + 1):
        if size >= multiplicity:
            counts = {
                name: len(range(residue or period, day_count + 1, period)) for name, (residue, period) in groups.items()
            }
            entries = "; ".join(
                f"{name} from day {residue or period} every {period} days, {format_count(counts[name], 'time')}"
                for name, (residue, period) in groups.items()
            )
            steps.append(
                f"Up to day {day_count}: {entries}."
                + (f" So $S_{{{size}}} = {sum(counts.values())}$." if complexity else "")
            )
            group_count += len(groups)
            terms.append(((-1) ** (size - multiplicity) * comb(size, multiplicity), sum(counts.values())))
        groups = {
            name + label: merged
            for name, congruence in groups.items()
            for label in labels
            if label > name[-1] and (merged := merge_congruences(congruence, events[label]))
        }
        if not groups:
            break
    answer = sum(weight * total for weight, total in terms)
    if (
        answer == 0
        or group_count < complexity**2 // 14
        or len(terms) < min(event_count, 2 + isqrt(complexity // 16))
        or sum(map(len, steps)) > 1000 + 700 * complexity
    ):
        return None
    if complexity:
        calculation = format_sum(rf"{weight} \cdot {total}" for weight, total in terms)
        steps.append(
            rf"No larger group coincides. By inclusion-exclusion, the total $S_j$ for groups of size $j$ has the "
            rf"weight $\binom{{j}}{{{multiplicity}}}$ with alternating signs: ${calculation} = {answer}$."
        )
    else:
        steps = [
            rf"These days are the multiples of {periods[0]}, and $\lfloor {day_count}/{periods[0]} \rfloor = {answer}$."
        ]
    title, noun, singular_verb, plural_verb = rng.choice(_SETTINGS)
    schedules = " ".join(
        f"{title} {label} {singular_verb} on day {start} and then every {period} days."
        for label, start, period in zip(labels, starts, periods, strict=True)
    )
    verb = singular_verb if multiplicity == 1 else plural_verb
    subject = f"exactly {multiplicity} of these {noun}s" if complexity else f"{noun} A"
    statement = resolve_choices(
        f"{schedules} There are no other such days. [[Find|Determine]] the number of days from day 1 to day "
        f"{day_count}, inclusive, on which {subject} {verb}.",
        rng,
    )
    parameters = {"starts": starts, "periods": periods, "day_count": day_count, "multiplicity": multiplicity}
    return Instance(statement=statement, answer=answer, steps=steps, parameters=parameters)


TASK = Task(
    name="overlapping_schedules",
    subject=Subject.PREALGEBRA,
    skills=("multiples", "least_common_multiple", "inclusion_exclusion"),
    levels=(0.3, 3.6),
    generate=generate_instance,
)
