"""The sources of a trainer's problems. Each returns problems, and then returns the rewards of their rollouts."""

import time
from collections import Counter
from random import Random

from funicular.client import FeedClient, Rollout
from harness.rl.design import FEED_STEP_PAUSE_S, Arm
from harness.rl.digit_tasks import END, DigitProblem, generate_problem

# RLVE's published settings
RLVE_WINDOW_SIZE, RLVE_MIN_ACCURACY, RLVE_MIN_GROUP_COUNT = 4, 0.9, 8


def create_sampler(run, feed_address):
    if feed_address:
        return FeedSampler(*feed_address)
    return (RlveSampler if run.arm == Arm.RLVE else UniformSampler)(run.tasks, run.max_complexity, run.random_seed)


def match_answers(problems, groups):
    """Return a list of rewards per group of completions: 1 for the exact answer, and otherwise 0."""
    return [
        [float(completion == problem.answer + END) for completion in group]
        for problem, group in zip(problems, groups, strict=True)
    ]


class UniformSampler:
    def __init__(self, tasks, max_complexity, random_seed):
        self._tasks, self._max_complexity, self._rng = tasks, max_complexity, Random(random_seed)

    def sample_problems(self, count):
        tasks = self._rng.choices(self._tasks, k=count)
        return [generate_problem(task, self._sample_complexity(task), self._rng) for task in tasks]

    def grade_groups(self, problems, groups, step):
        return match_answers(problems, groups)

    def _sample_complexity(self, task):
        return self._rng.randint(0, self._max_complexity)


class RlveSampler(UniformSampler):
    """Samples the top levels of each task, and adds a level whenever the accuracy at the top one is high enough."""

    def __init__(self, tasks, max_complexity, random_seed):
        super().__init__(tasks, max_complexity, random_seed)
        self._top_complexities = Counter()
        self._top_pass_rates = {task: [] for task in tasks}

    def grade_groups(self, problems, groups, step):
        rewards = super().grade_groups(problems, groups, step)
        for problem, group_rewards in zip(problems, rewards, strict=True):
            if problem.complexity == self._top_complexities[problem.task]:
                self._top_pass_rates[problem.task].append(sum(group_rewards) / len(group_rewards))
        for task, pass_rates in self._top_pass_rates.items():
            if len(pass_rates) >= RLVE_MIN_GROUP_COUNT:
                if sum(pass_rates) / len(pass_rates) >= RLVE_MIN_ACCURACY:
                    self._top_complexities[task] = min(self._max_complexity, self._top_complexities[task] + 1)
                pass_rates.clear()
        return rewards

    def _sample_complexity(self, task):
        top_complexity = self._top_complexities[task]
        return self._rng.randint(max(0, top_complexity - RLVE_WINDOW_SIZE + 1), top_complexity)


class FeedSampler:
    """Takes problems and rewards from a running factory."""

    def __init__(self, url, token):
        self._client = FeedClient(url, token=token)

    def sample_problems(self, count):
        time.sleep(FEED_STEP_PAUSE_S)
        return [
            DigitProblem(problem.task, problem.complexity, problem.prompt[-1]["content"], problem.answer, problem.id)
            for problem in self._client.sample_problems(count)
        ]

    def grade_groups(self, problems, groups, step):
        rollouts = [
            Rollout(problem.id, f"\\boxed{{{completion.removesuffix(END)}}}", not completion.endswith(END))
            for problem, group in zip(problems, groups, strict=True)
            for completion in group
        ]
        rewards = iter(self._client.report_rollouts(rollouts, step))
        return [[next(rewards) or 0.0 for _ in group] for group in groups]
