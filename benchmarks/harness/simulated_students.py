"""Simulated students for an RL trainer. Each is a formula of what the feed serves, and ignores the factory's ratings.

A student passes with probability 1 / (1 + (difficulty / ability) ** 3). It fails every problem of a kind that it has
no difficulty for, such as a composition.
"""

import math
from random import Random

from funicular.processors.text.derived_statements import split_hint

RESPONSE_SLOPE = 3


def sample_noise(key, deviation):
    """Return a log-normal factor that `key` determines."""
    return math.exp(Random(key).gauss(0, deviation))


def compute_pass_probability(difficulty, ability):
    return 1 / (1 + (difficulty / ability) ** RESPONSE_SLOPE)


class TaskStudent:
    """Its ability in a task starts at a complexity from 0 to 7, and grows by a factor from 1.5 to 4."""

    def get_pass_probability(self, statement, task, complexity, progress):
        """`progress` is the completed fraction of the run."""
        if task is None:
            return 0
        rng = Random(task)
        ability = rng.uniform(1, 8) * rng.uniform(1.5, 4) ** progress
        return compute_pass_probability((complexity + 1) * sample_noise(statement, 0.25), ability)


class SeedStudent:
    """Most of `seeds` are out of its reach. A hint of the whole solution would divide a difficulty by five."""

    def __init__(self, seeds):
        self._seeds = {seed.statement: seed for seed in seeds}

    def get_pass_probability(self, statement, task, complexity, progress):
        statement, hint = split_hint(statement)
        if (seed := self._seeds.get(statement)) is None:
            return 0
        hint_fraction = min(1, len(hint) / len(seed.solution)) if hint else 0
        difficulty = sample_noise(statement, 0.8) * (1 - 0.8 * hint_fraction)
        return compute_pass_probability(difficulty, 0.15 * 1.5**progress)
