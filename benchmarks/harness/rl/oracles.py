"""Samplers that read exact pass probabilities from the model, at no cost in rollouts. No trainer's feed has these."""

from itertools import batched
from statistics import fmean

from harness.rl.design import Arm
from harness.rl.digit_tasks import generate_problem
from harness.rl.samplers import UniformSampler

UPDATE_INTERVAL = 5  # in batches
PROBE_PROBLEM_COUNT = 12  # per task and complexity
MIN_PASS_RATE = 3e-3  # below which the higher complexities of a task get no weight
CANDIDATE_FACTOR = 6
CANDIDATE_BATCH_SIZE = 64


class ComplexityOracle(UniformSampler):
    """Weights each complexity of a task by p(1 - p), where p is its current pass rate."""

    def __init__(self, run, compute_pass_probabilities):
        super().__init__(run.tasks, run.max_complexity, run.random_seed)
        self._compute_pass_probabilities = compute_pass_probabilities
        self._weights, self._batch_count = {}, 0

    def sample_problems(self, count):
        if self._batch_count % UPDATE_INTERVAL == 0:
            self._weights = {task: list(self._compute_weights(task)) for task in self._tasks}
        self._batch_count += 1
        return super().sample_problems(count)

    def _compute_weights(self, task):
        for complexity in range(self._max_complexity + 1):
            problems = [generate_problem(task, complexity, self._rng) for _ in range(PROBE_PROBLEM_COUNT)]
            pass_rate = fmean(self._compute_pass_probabilities(problems))
            yield pass_rate * (1 - pass_rate)
            if pass_rate < MIN_PASS_RATE:
                return

    def _sample_complexity(self, task):
        return self._rng.choices(range(len(self._weights[task])), self._weights[task])[0]


class ProblemOracle(ComplexityOracle):
    """Draws `CANDIDATE_FACTOR` candidates per problem, and keeps those whose own pass probability is nearest 0.5."""

    def sample_problems(self, count):
        # Sorting by length reduces the padding.
        candidates = sorted(super().sample_problems(CANDIDATE_FACTOR * count), key=lambda problem: problem.complexity)
        distances = {
            problem: abs(probability - 0.5)
            for batch in batched(candidates, CANDIDATE_BATCH_SIZE, strict=False)
            for problem, probability in zip(batch, self._compute_pass_probabilities(batch), strict=True)
        }
        return sorted(distances, key=distances.get)[:count]


ORACLE_SAMPLERS = {Arm.COMPLEXITY_ORACLE: ComplexityOracle, Arm.PROBLEM_ORACLE: ProblemOracle}
