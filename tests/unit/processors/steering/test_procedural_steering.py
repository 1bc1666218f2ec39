"""Steering of procedural tasks, against students that are functions of the complexity."""

from collections import Counter
from random import Random
from statistics import fmean, median

import pytest

from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.processors.exact.tasks.protocol import Task
from funicular.processors.steering import RequestPlanner, procedural_scheduler
from funicular.schemas.events import CommitEvent, FailedRequest
from funicular.schemas.outcomes import RejectionReason
from funicular.schemas.problem import Engine, Route, Subject
from funicular.schemas.settings import Settings
from funicular.schemas.settings.pipeline import OrderSettings, SteerSettings
from support.rows import create_child, create_composable_seed, create_seed, create_stored_problem

TASK = Task(name="sums", subject=Subject.ALGEBRA, generate=lambda *_: None, levels=(1, 5))


@pytest.fixture(autouse=True)
def register_tasks(monkeypatch):
    monkeypatch.setattr(procedural_scheduler, "find_task", lambda name: TASK)


class TaskLoop:
    """Answers each request with a row, which passes if `has_passed(complexity)`."""

    def __init__(self, has_passed, seed_complexities=(0,), task_names=("sums",), **settings):
        self.has_passed = has_passed
        self.planner = RequestPlanner(Settings(**settings), BUILTIN_AGENTS, False, "epoch")
        self.routes = {}
        self.commit_rows(
            create_seed(f"{name} {complexity}", task=name, complexity=complexity)
            for name in task_names
            for complexity in seed_complexities
        )

    def commit_rows(self, rows):
        stored = [
            create_stored_problem(row, Route.UP if self.has_passed(row.complexity) else Route.DOWN) for row in rows
        ]
        self.routes |= {entry.problem.id: entry.diagnosis.route for entry in stored}
        self.planner.record_commit(CommitEvent(stored=tuple(stored)))

    def create_row(self):
        route, request = self.planner.create_request(Engine.EXACT)
        parent = request.parent
        complexity = parent.complexity if request.complexity is None else request.complexity
        assert route == self.routes[parent.id]
        is_reduced = complexity < parent.complexity or complexity == 0
        assert {"increase": complexity > parent.complexity, "reduce": is_reduced}.get(request.agent, True)
        return create_child(
            parent, request.agent, request.id, origin=request.id, task=parent.task, complexity=complexity
        )

    def generate_rows(self, commit_count, rows_per_commit=1):
        rows = []
        for _ in range(commit_count):
            rows += [self.create_row() for _ in range(rows_per_commit)]
            self.commit_rows(rows[-rows_per_commit:])
        return rows


@pytest.mark.parametrize(("seed_complexity", "frontier"), [(0, 3), (0, 12), (0, 20), (60, 5), (30, 15)])
def test_frontier_is_found_within_eight_problems_from_either_side(seed_complexity, frontier):
    rows = TaskLoop(lambda complexity: complexity <= frontier, [seed_complexity]).generate_rows(16)
    assert all(abs(row.complexity - frontier) <= 2 + frontier // 5 for row in rows[7:])


def test_complexity_keeps_rising_despite_small_depth_and_frontier_limits():
    rows = TaskLoop(lambda _: True, steer=SteerSettings(max_depth=3, frontier=10)).generate_rows(40)
    complexities = [row.complexity for row in rows]
    assert complexities[:4] == [1, 3, 7, 15]
    assert complexities == sorted(set(complexities))
    assert max(row.depth for row in rows) <= 3


def test_late_results_of_a_noisy_student_keep_rows_in_the_pass_band_as_it_improves():
    rng, frontier = Random(0), 3

    def get_pass_rate(complexity):
        return 1 / (1 + ((complexity + 1) / frontier) ** 3)

    loop, pass_rates = TaskLoop(lambda complexity: rng.random() < get_pass_rate(complexity), (0, 2)), []
    for _ in range(25):
        frontier *= 1.1
        pass_rates += [get_pass_rate(row.complexity) for row in loop.generate_rows(1, rows_per_commit=10)]
    assert fmean(0.2 <= rate <= 0.8 for rate in pass_rates) > 0.8


def test_tasks_share_the_requests_with_each_other_and_with_other_parents():
    loop = TaskLoop(lambda complexity: complexity < 2, (0, 2), task_names="abcdefgh")
    loop.planner.record_commit(CommitEvent(stored=tuple(create_stored_problem(create_seed(n)) for n in range(100))))
    counts = Counter(loop.planner.create_request(Engine.EXACT)[1].parent.task for _ in range(240))
    assert len(counts) == 9 and 80 < counts[None] < 200


def test_order_restricts_the_complexity_to_its_levels():
    rows = TaskLoop(lambda complexity: complexity < 2, order=OrderSettings(min_level=6)).generate_rows(10)
    assert median(row.complexity for row in rows) == 11  # the first complexity above difficulty 5


def test_rows_at_either_end_of_the_range_get_a_hint_or_a_composition():
    planner = RequestPlanner(Settings(), BUILTIN_AGENTS, False, "epoch")
    failed_row = create_seed(1, task="a", complexity=0, solution="One step.")
    passed_rows = [create_composable_seed(number, task="b", complexity=100) for number in (14, 25)]
    stored = create_stored_problem(failed_row), *(create_stored_problem(row, Route.UP) for row in passed_rows)
    planner.record_commit(CommitEvent(stored=stored))
    requests = [request for _, request in filter(None, (planner.create_request(Engine.EXACT) for _ in range(8)))]
    assert {(request.parent.task, request.strategy) for request in requests} >= {("a", "hint"), ("b", "compose")}


def test_task_whose_only_seed_fails_at_complexity_zero_is_redrawn_and_then_rises():
    outcomes = iter([False, False])
    rows = TaskLoop(lambda _: next(outcomes, True)).generate_rows(8)
    assert [(row.agent, row.complexity) for row in rows[:2]] == [("reduce", 0)] * 2
    assert rows[-1].complexity > 0


def test_task_that_only_gives_duplicates_is_exhausted():
    planner = TaskLoop(lambda _: True).planner
    for _ in range(24):
        _, request = planner.create_request(Engine.EXACT)
        failed_request = FailedRequest(origin=request.id, reason=RejectionReason.DUPLICATE)
        planner.record_commit(CommitEvent(failed_requests=(failed_request,)))
    assert not planner.has_work(Engine.EXACT)


def test_withdrawn_seed_ends_its_task():
    loop = TaskLoop(lambda _: True)
    loop.planner.record_commit(CommitEvent(withdrawn=(loop.generate_rows(3)[0].root_id,)))
    assert loop.planner.create_request(Engine.EXACT) is None
