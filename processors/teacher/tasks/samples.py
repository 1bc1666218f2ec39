"""The instances on which a task is admitted, and the checks of their distribution. None of this costs tokens."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from statistics import fmean

from ....schemas.outcomes import Rejection, RejectionReason
from ....schemas.protocols import Sandbox
from ...exact.tasks.protocol import Instance
from .execution import run_generator
from .instance_checks import check_arithmetic, check_instance

MAX_COMPLEXITY = 10
REQUIRED_COMPLEXITY = 3  # an admitted task works at least up to this complexity

_SAMPLES_PER_COMPLEXITY = 20
_ARITHMETIC_SAMPLES_PER_COMPLEXITY = 4
_MIN_DISTINCT_SHARE = 0.5
_MAX_GUESS_RATE = 0.2
_MAX_GUESS_RATE_PER_COMPLEXITY = 0.5  # higher, since one complexity has few samples
_MIN_GUESS_SAMPLE_COUNT = 8
_MIN_GROWTH_FACTOR = 1.2

type Samples = Sequence[Sequence[Instance]]  # by complexity from 0; the statements of one complexity are distinct


async def draw_samples(program: str, sandbox: Sandbox) -> Samples | Rejection:
    """Return instances of each complexity below the first at which `program` exceeds a limit."""
    samples = []
    for complexity in range(MAX_COMPLEXITY + 1):
        instances = await _draw_instances(program, complexity, sandbox)
        if isinstance(instances, Rejection):
            if instances.reason == RejectionReason.TOO_LARGE and complexity > REQUIRED_COMPLEXITY:
                break
            return Rejection(instances.reason, f"at complexity {complexity}, {instances.detail}")
        samples.append(instances)
    return samples


def check_distribution(samples: Samples) -> Rejection | None:
    """Return a rejection if the statements repeat, a constant guess works, or complexity has no effect."""
    instances = list({instance.statement: instance for instance in chain(*samples)}.values())
    if len(instances) < _MIN_DISTINCT_SHARE * _SAMPLES_PER_COMPLEXITY * len(samples):
        detail = f"only {len(instances)} of {_SAMPLES_PER_COMPLEXITY * len(samples)} statements are distinct"
        return Rejection(RejectionReason.TRIVIAL_TASK, detail)
    groups = [(instances, _MAX_GUESS_RATE), *((group, _MAX_GUESS_RATE_PER_COMPLEXITY) for group in samples)]
    for group, max_rate in groups:
        ((answer, count),) = Counter(instance.answer for instance in group).most_common(1)
        if len(group) >= _MIN_GUESS_SAMPLE_COUNT and count > max_rate * len(group):
            return Rejection(RejectionReason.TRIVIAL_TASK, f"{answer} answers {count} of {len(group)} instances")
    first, middle, last = (fmean(map(_count_digits, samples[index])) for index in (0, len(samples) // 2, -1))
    if last < _MIN_GROWTH_FACTOR * first or last <= middle:
        detail = f"complexity does not enlarge the problem: it has {first:.0f}, {middle:.0f} and {last:.0f} digits"
        return Rejection(RejectionReason.TRIVIAL_TASK, detail)
    return None


async def _draw_instances(program: str, complexity: int, sandbox: Sandbox) -> list[Instance] | Rejection:
    instances: dict[str, Instance] = {}
    for seed in range(_SAMPLES_PER_COMPLEXITY):
        instance = await run_generator(program, complexity, seed, sandbox)
        if isinstance(instance, Rejection):
            return instance
        if rejection := check_instance(instance):
            return rejection
        if seed < _ARITHMETIC_SAMPLES_PER_COMPLEXITY and (
            rejection := await asyncio.to_thread(check_arithmetic, instance)
        ):
            return rejection
        if instances.setdefault(instance.statement, instance).answer != instance.answer:
            return Rejection(RejectionReason.REFUTED, f"one statement has two answers: {instance.statement}")
    return list(instances.values())


def _count_digits(instance: Instance) -> int:
    """Measure the data and the computation in `instance`, which longer prose does not change."""
    return sum(map(str.isdigit, chain(instance.statement, *instance.steps)))
