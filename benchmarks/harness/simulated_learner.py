"""A simulated student that learns, and the generation loop around it, in one process with no Kafka or lake.

The student deliberately differs from the curriculum's model of it. Its response curve is steeper, and a problem's true
difficulty deviates from its rating by problem, by subject, by task, and for reversed problems. Its capacity is the true
difficulty at which it passes half of its attempts.
"""

import math
from collections import Counter
from random import Random
from statistics import fmean, median
from typing import NamedTuple

from msgspec.structs import replace

from funicular.processors import ranker, router, solver
from funicular.processors.agents.dispatch import Dispatcher
from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.processors.curriculum.rating import estimate_difficulty
from funicular.processors.screening import Screen
from funicular.processors.steering import RequestPlanner
from funicular.schemas.events import AttemptedEvent, Candidate, CommitEvent, FailedRequest, StoredProblem
from funicular.schemas.outcomes import Rejection
from funicular.schemas.problem import Engine, Pool, Route
from funicular.schemas.protocols import Completion
from funicular.schemas.settings import Settings

RESPONSE_SLOPE = 3.0  # the decrease in the log-odds of a pass per unit of ln(true difficulty)
PROBLEM_NOISE_STD = SUBJECT_NOISE_STD = TASK_NOISE_STD = 0.25  # of ln(true difficulty / rating)
REVERSED_DIFFICULTY_FACTOR = 1.3
MAX_GROWTH_PER_ROUND = 0.1  # in ln(capacity); reached if every row's difficulty equals the capacity
MIN_LEARNABLE_PROBABILITY, MAX_LEARNABLE_PROBABILITY = 0.2, 0.8
REQUESTS_PER_COMMIT = 20

# Each policy maps the diagnosed route to the route that the planner receives.
ROUTING_POLICIES = {
    "both ways": lambda route: route,
    "up from every problem": lambda route: Route.UP,
    "up from passes": lambda route: route if route == Route.UP else Route.UNKNOWN,
}


class SimulatedLearner:
    """A student model that passes half of its attempts at a true difficulty of `capacity`.

    Set `current_problem` before calling `complete`.
    """

    def __init__(self, capacity, random_seed):
        self.capacity, self.name, self.current_problem = capacity, "round-0", None
        self._random_seed = random_seed

    def get_true_difficulty(self, problem):
        problem_noise = Random(f"{self._random_seed} {problem.id}").gauss(0, PROBLEM_NOISE_STD)
        subject_noise = Random(f"{self._random_seed} {problem.subject}").gauss(0, SUBJECT_NOISE_STD)
        task_noise = Random(f"{self._random_seed} {problem.task}").gauss(0, TASK_NOISE_STD) if problem.task else 0
        factor = REVERSED_DIFFICULTY_FACTOR if "working_backward" in problem.skills else 1
        return estimate_difficulty(problem) * math.exp(problem_noise + subject_noise + task_noise) * factor

    def get_pass_probability(self, problem):
        return 1 / (1 + (self.get_true_difficulty(problem) / self.capacity) ** RESPONSE_SLOPE)

    def is_learnable(self, problem):
        return MIN_LEARNABLE_PROBABILITY <= self.get_pass_probability(problem) <= MAX_LEARNABLE_PROBABILITY

    async def complete(self, request):
        rng, probability = Random(request.seed), self.get_pass_probability(self.current_problem)
        answers = [self.current_problem.answer if rng.random() < probability else "-987654" for _ in range(request.n)]
        return [Completion(text=f"The answer is $\\boxed{{{answer}}}$.") for answer in answers]

    def train_checkpoint(self, problems, checkpoint_name):
        """Increase `capacity`, and set `name` to `checkpoint_name`.

        The closer the true difficulty of `problems` is to `capacity`, the larger the increase.
        """
        ratios = [self.get_true_difficulty(problem) / self.capacity for problem in problems]
        mean_gain = fmean([ratio * math.exp(1 - ratio) for ratio in ratios] or [0])
        self.capacity *= math.exp(MAX_GROWTH_PER_ROUND * mean_gain)
        self.name = checkpoint_name


class RoundResult(NamedTuple):
    rows: list
    learnable_count: int  # the number of `rows` with a true pass probability of 20% to 80%
    capacity: float  # of the student that attempted `rows`
    median_difficulty: float  # the median true difficulty of `rows`; NaN if there are none


class SimulatedLoop:
    """The real planner, exact engine, screen, solver and router, connected by direct calls."""

    def __init__(self, student, policy_name, random_seed, requests_per_commit=REQUESTS_PER_COMMIT):
        self._student, self._map_route, self._settings = student, ROUTING_POLICIES[policy_name], Settings()
        self._planner = RequestPlanner(self._settings, BUILTIN_AGENTS, False, f"seed {random_seed}")
        self._screen = Screen(self._settings.screening)
        self._dispatcher = Dispatcher(self._settings.teaching, BUILTIN_AGENTS, None)
        self._requests_per_commit = requests_per_commit
        self._validation_pool = {}
        self.rejection_counts = Counter()

    async def run_rounds(self, seeds, round_count, rows_per_round, on_round=lambda results: None):
        """Return a `RoundResult` per round. `on_round` receives the results so far after each round."""
        accepted_seeds = [seed for seed in seeds if not self._screen.check_problem(seed)]
        candidates = [Candidate(problem=ranker.complete_rating(ranker.parse_seed(seed))) for seed in accepted_seeds]
        student, results = self._student, []
        for round_number in range(1, round_count + 1):
            await self._commit_candidates(candidates)
            rows = await self._generate_rows(rows_per_round)
            median_difficulty = median([*map(student.get_true_difficulty, rows)] or [math.nan])
            results.append(RoundResult(rows, sum(map(student.is_learnable, rows)), student.capacity, median_difficulty))
            on_round(results)
            student.train_checkpoint(rows, f"round-{round_number}")
            candidates = list(self._validation_pool.values())
        return results

    async def _generate_rows(self, row_count):
        rows = []
        while requests := self._create_requests(min(self._requests_per_commit, row_count - len(rows))):
            children, failed_requests = [], []
            for request in requests:
                outcome = await self._generate_child(request)
                if isinstance(outcome, Rejection):
                    self.rejection_counts[outcome.reason] += 1
                    failed_requests.append(FailedRequest(origin=request.id, reason=outcome.reason))
                else:
                    children.append(outcome)
            await self._commit_candidates([Candidate(problem=child) for child in children], failed_requests)
            rows += children
        return rows

    async def _generate_child(self, request):
        """Return the screened and rated child for `request`, or a Rejection."""
        child = await self._dispatcher.write_child(request)
        if isinstance(child, Rejection):
            return child
        return self._screen.check_problem(child) or ranker.complete_rating(child)

    def _create_requests(self, max_count):
        topics_and_requests = [self._planner.create_request(Engine.EXACT) for _ in range(max_count)]
        return [request for _, request in filter(None, topics_and_requests)]

    async def _commit_candidates(self, candidates, failed_requests=()):
        stored_problems = [await self._diagnose_candidate(candidate) for candidate in candidates]
        self._planner.record_commit(CommitEvent(stored=tuple(stored_problems), failed_requests=tuple(failed_requests)))

    async def _diagnose_candidate(self, candidate):
        problem = self._student.current_problem = candidate.problem
        checkpoint, attempts = await solver.sample_attempts(
            problem, self._student, None, self._settings.solve, self._settings.prompt
        )
        event = AttemptedEvent(candidate=candidate, checkpoint=checkpoint, attempts=attempts)
        diagnosis = router.diagnose_attempts(event, self._settings.solve)
        self._validation_pool.pop(problem.id, None)
        if diagnosis.pool == Pool.VALIDATION:
            self._validation_pool[problem.id] = replace(candidate, retest=True, failures=diagnosis.failures)
        return StoredProblem(problem=problem, diagnosis=replace(diagnosis, route=self._map_route(diagnosis.route)))


async def simulate_rounds(seeds, capacity, policy_name="both ways", random_seed=0, round_count=20, rows_per_round=100):
    """Return a `RoundResult` per round. A round has fewer than `rows_per_round` rows if it runs out of parents."""
    loop = SimulatedLoop(SimulatedLearner(capacity, random_seed), policy_name, random_seed)
    return await loop.run_rounds(seeds, round_count, rows_per_round)


def count_rows(results):
    return sum(len(result.rows) for result in results)


def compute_learnable_share(results):
    """Return the share of all rows in `results` that had a true pass probability of 20% to 80%."""
    return sum(result.learnable_count for result in results) / max(1, count_rows(results))
