"""The arms, tasks and settings of the RL benchmark."""

from enum import StrEnum
from itertools import product
from typing import NamedTuple


class Arm(StrEnum):
    FEED = "feed"
    UNIFORM = "uniform"
    DAPO = "dapo"
    RLVE = "rlve"
    RANDOM_ROUTES = "random_routes"
    COMPLEXITY_ORACLE = "complexity_oracle"
    PROBLEM_ORACLE = "problem_oracle"


ORACLE_ARMS = (Arm.COMPLEXITY_ORACLE, Arm.PROBLEM_ORACLE)  # references, on the widest range only
UNTUNED_ARMS = (Arm.RANDOM_ROUTES, *ORACLE_ARMS)  # they use the feed's learning rate

FEED_BUFFER_SIZE = 256  # by default the feed starts with 1,024 seeds, which is for a much larger batch
# A real step takes many seconds and this model's about 0.1, while the feed needs 2 to answer rollouts with children.
FEED_STEP_PAUSE_S = 0.5

TUNING_TASKS = ("copy", "reverse_complement", "deduplicate", "alternate")
TUNING_MAX_COMPLEXITY, TUNING_BATCH_COUNT = 20, 100
TUNING_LEARNING_RATES = (1.5e-4, 3e-4, 6e-4)
EXTRA_TUNING_RATES = ((Arm.UNIFORM, 7.5e-5), (Arm.DAPO, 1.2e-3))  # for the controls whose best rate was at an end

COMPARISON_TASKS = ("reverse", "sort", "increment", "running_maximum")
MAX_COMPLEXITIES = (28, 12)
RANDOM_SEEDS = (1, 2, 3)
TEST_BATCHES = (10, 20, 30, 40, 60, 80, 100)
LEARNING_RATES = {Arm.FEED: 3e-4, Arm.UNIFORM: 1.5e-4, Arm.DAPO: 3e-4, Arm.RLVE: 3e-4}
LEARNING_RATES |= dict.fromkeys(UNTUNED_ARMS, LEARNING_RATES[Arm.FEED])


class Run(NamedTuple):
    arm: Arm
    tasks: tuple[str, ...]
    max_complexity: int
    random_seed: int
    learning_rate: float
    test_batches: tuple[int, ...]  # the batches after which the model is scored; the run ends at the last

    @property
    def batch_count(self):
        return self.test_batches[-1]

    @property
    def name(self):
        fields = self.arm, self.tasks[0], self.max_complexity, self.random_seed, self.learning_rate, self.batch_count
        return "-".join(map(str, fields))


def list_tuning_runs():
    test_batches = (TUNING_BATCH_COUNT * 4 // 5, TUNING_BATCH_COUNT)
    return [
        Run(arm, TUNING_TASKS, TUNING_MAX_COMPLEXITY, 0, learning_rate, test_batches)
        for arm, learning_rate in (*product(Arm, TUNING_LEARNING_RATES), *EXTRA_TUNING_RATES)
        if arm not in UNTUNED_ARMS
    ]


def list_arms(max_complexity):
    return [arm for arm in Arm if arm not in ORACLE_ARMS or max_complexity == max(MAX_COMPLEXITIES)]


def list_comparison_runs():
    """Return the runs in an order that completes all arms of one range and random seed before it starts the next."""
    return [
        Run(arm, COMPARISON_TASKS, max_complexity, random_seed, LEARNING_RATES[arm], TEST_BATCHES)
        for random_seed, max_complexity in product(RANDOM_SEEDS, MAX_COMPLEXITIES)
        for arm in list_arms(max_complexity)
    ]
