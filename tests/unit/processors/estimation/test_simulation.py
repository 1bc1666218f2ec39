import math
from random import Random

import pytest
from msgspec.structs import replace

from funicular.processors.estimation.intervals import estimate_run
from funicular.processors.estimation.request_profiles import build_profiles
from funicular.processors.estimation.simulation import RunSimulation
from funicular.schemas.estimation import RunPlan, SampleOutcome, SampleRun, ServerLoad
from funicular.schemas.events import StoredProblem
from funicular.schemas.outcomes import Diagnosis, Usage
from funicular.schemas.problem import Engine, Pool, Problem, Route
from funicular.schemas.settings import Settings
from funicular.schemas.settings.models import RoleSettings
from funicular.schemas.settings.pipeline import OrderSettings
from funicular.schemas.statistics import PipelineStatistics
from funicular.schemas.teacher_tasks import NAME_PREFIX

TEACHER = RoleSettings(model="http://127.0.0.1/v1")
DIAGNOSIS = Diagnosis(route=Route.UP, pass_rate=1, attempts=2, checkpoint="base", pool=Pool.TRAIN)
STUDENT_USAGES = [  # 100 tokens on average; equal lengths would make all requests finish at once
    Usage(stage="solve", role="student", calls=1, completion_tokens=count, cost=count / 1000)
    for count in (100, 23, 71, 206)
]
TEACHER_USAGE = tuple(
    Usage(stage=stage, role="teacher", calls=1, completion_tokens=1000, cost=1)
    for stage in ("up.teacher", "verify.teacher")
)


def create_rows(count, engine, has_graph=True, task=None):
    """Return stored outcomes. The exact engine can rewrite them only if `has_graph` is set."""
    problems = (
        Problem.create_seed(f"What is {engine} {index}?", "1", graph="{}" if has_graph else None, task=task)
        for index in range(count)
    )
    return [
        SampleOutcome(
            family_id=str(index),
            engine=engine,
            usage=TEACHER_USAGE * (engine == Engine.MODEL) + (STUDENT_USAGES[index % 4],),
            stored=StoredProblem(problem=problem, diagnosis=DIAGNOSIS),
            matches_order=engine is not None,
        )
        for index, problem in enumerate(problems)
    ]


def create_sample(outcomes, teacher_call_s=5, sandbox_s=0):
    """Return a sample in which a student call takes 10 s, and both models have a concurrency of 40."""

    def create_load(stages, call_s):
        counts = {stage: sum(usage.stage == stage for row in outcomes for usage in row.usage) for stage in stages}
        return ServerLoad(concurrency=40, request_count=10, service_s={key: call_s * n for key, n in counts.items()})

    return SampleRun(
        outcomes=outcomes,
        role_concurrency={"student": 40, "teacher": 40},
        models=[create_load(["solve"], 10), create_load(["up.teacher", "verify.teacher"], teacher_call_s)],
        sandbox=ServerLoad(concurrency=1, request_count=1, service_s={"verify.teacher": sandbox_s}),
        transit=ServerLoad(concurrency=math.inf, request_count=1, service_s={}),
        transit_lag_s=0,
        overhead_s=5,
    )


def project_run(sample, seed_count=16, statistics=None, **settings):
    plan = RunPlan(settings=Settings(**settings), statistics=statistics or PipelineStatistics(), seed_count=seed_count)
    profiles = build_profiles(sample, plan.settings)
    return RunSimulation(plan, sample, profiles, [0] * len(sample.servers), Random(0)).project_run()


EXACT_ROWS = create_rows(4, None) + create_rows(8, Engine.EXACT)
MIXED_ROWS = EXACT_ROWS + create_rows(8, Engine.MODEL)
REJECT = SampleOutcome(family_id="0", engine=Engine.EXACT, usage=(STUDENT_USAGES[0],))


def test_rejects_add_cost_and_no_rows():
    projection = project_run(create_sample([*EXACT_ROWS, REJECT, REJECT]), rows=400)
    assert 400 <= projection.rows <= 416
    assert projection.tokens == pytest.approx(100 * (16 + 1.25 * projection.rows), rel=0.01)


def test_long_run_admits_its_seed_share_and_saturates_the_student():
    projection = project_run(create_sample(EXACT_ROWS), seed_count=10**7, rows=10**6)
    assert projection.rows == pytest.approx(10**6, abs=16)
    assert projection.seeds / (projection.seeds + projection.rows) == pytest.approx(0.34, abs=0.01)
    assert projection.duration_s == pytest.approx((projection.seeds + projection.rows) * 10 / 40, rel=0.03)


def test_extrapolation_stops_at_the_last_seed():
    projection = project_run(create_sample(EXACT_ROWS), seed_count=50_000, rows=10**6)
    assert projection.seeds == 50_000
    assert projection.cost == pytest.approx(0.1 * 1_050_000, rel=0.001)


@pytest.mark.parametrize(
    "limit", [{"max_tokens": 51_600}, {"max_cost": 51.6}, {"rows": 900, "max_cost": 51.6}, {"minutes": 2.3}]
)
def test_first_limit_determines_the_row_count(limit):
    assert project_run(create_sample(EXACT_ROWS), **limit).rows == pytest.approx(500, rel=0.1)


def test_resumed_run_rewrites_stored_parents_for_the_remaining_rows():
    statistics = PipelineStatistics(matching=600, agents={"reduce": 600}, engines={Engine.EXACT: 600})
    projection = project_run(create_sample(EXACT_ROWS), seed_count=0, statistics=statistics, rows=1000)
    assert projection.tokens == pytest.approx(400 * 100, rel=0.04)


def test_teacher_share_follows_throughput_up_to_model_share():
    fast, slow = (project_run(create_sample(MIXED_ROWS, call_s), teacher=TEACHER, rows=1200) for call_s in (0.1, 50))
    assert fast.teacher_rows / fast.rows == pytest.approx(0.47, abs=0.03)
    assert slow.teacher_rows / slow.rows == pytest.approx(0.09, abs=0.03)


def test_calls_of_requests_in_flight_at_the_limit_are_billed():
    projection = project_run(create_sample(MIXED_ROWS, 20), teacher=TEACHER, rows=300)
    stored_cost = 0.1 * (projection.seeds + projection.rows) + 2 * projection.teacher_rows
    assert projection.cost > stored_cost + 16


def test_each_task_supplies_its_row_limit_once_the_sandbox_admits_it():
    (draft,) = create_rows(1, Engine.MODEL, has_graph=False, task=NAME_PREFIX + "sums")
    (task_row,) = create_rows(1, Engine.EXACT, has_graph=False)
    outcomes = [
        *create_rows(4, None, has_graph=False),
        *create_rows(24, Engine.MODEL, has_graph=False),
        replace(draft, is_task_draft=True),
        replace(task_row, is_task_request=True),
    ]
    fast, slow = (project_run(create_sample(outcomes, sandbox_s=s), teacher=TEACHER, rows=250) for s in (0, 1000))
    assert 0.45 < fast.teacher_rows / fast.rows < 0.8  # a task supplies 25 rows per 25 teacher requests
    assert slow.teacher_rows == slow.rows


def test_run_without_parents_ends_before_its_limit():
    sample = create_sample([*EXACT_ROWS[:5], *[REJECT] * 30])
    assert project_run(sample, rows=10_000).rows < 100


def test_run_that_stores_no_matching_row_ends():
    sample = create_sample([replace(row, matches_order=row.engine == Engine.MODEL) for row in MIXED_ROWS])
    assert project_run(sample, order=OrderSettings(engines=(Engine.EXACT,)), rows=100).rows == 0


def test_interval_reflects_the_variation_between_families():
    plan = RunPlan(settings=Settings(rows=40), statistics=PipelineStatistics(), seed_count=16)
    estimate = estimate_run(plan, create_sample([*EXACT_ROWS, *[REJECT] * 4]))
    assert 1.1 * estimate.low.cost < estimate.expected.cost < estimate.high.cost / 1.1
