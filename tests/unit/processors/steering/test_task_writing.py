import pytest
from msgspec.structs import replace

from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.processors.steering import RequestPlanner
from funicular.processors.steering.task_writing import TaskQuota
from funicular.schemas.events import StoredProblem
from funicular.schemas.outcomes import Diagnosis
from funicular.schemas.problem import Engine, Pool, Route
from funicular.schemas.settings import RoleSettings, Settings, TeachingSettings
from funicular.schemas.settings.pipeline import OrderSettings
from harness.teacher import CHILD, CODE_SEED, SEED


@pytest.mark.parametrize(
    ("parent", "route", "task_share", "engines", "expected"),
    [
        (SEED, Route.UP, 1, (), ["diversify"]),
        (SEED, Route.DOWN, 1, (), ["reduce"]),
        (SEED, Route.UP, 0, (), []),
        (SEED, Route.UP, 1, (Engine.MODEL,), []),
        (CODE_SEED, Route.UP, 1, (), []),
    ],
)
def test_suitable_parent_gets_one_task_request(parent, route, task_share, engines, expected):
    settings = Settings(teaching=TeachingSettings(task_share=task_share), order=OrderSettings(engines=engines))
    planner = RequestPlanner(settings, BUILTIN_AGENTS, has_teacher=True, epoch="epoch")
    diagnosis = Diagnosis(route=route, pass_rate=0.5, attempts=4, checkpoint="base", pool=Pool.TRAIN)
    planner.add_parent(StoredProblem(problem=parent, diagnosis=diagnosis))
    requests = [request for _, request in iter(lambda: planner.create_request(Engine.MODEL), None)]
    assert requests
    assert [request.agent for request in requests if request.strategy == "write_task"] == expected


@pytest.mark.parametrize(
    ("rows", "has_teacher", "row", "expected"),
    [(None, True, CHILD, 200), (500, True, CHILD, 50), (500, False, CHILD, None), (500, True, SEED, None)],
)
def test_quota_limits_only_an_unseeded_task_in_a_run_with_a_teacher(rows, has_teacher, row, expected):
    quota = TaskQuota(Settings(rows=rows), has_teacher)
    assert not quota.add_row(replace(row, task="teacher_sums"))
    assert next((count for count in range(2, 1000) if quota.add_request("teacher_sums")), None) == expected


@pytest.mark.parametrize("task_rows", [None, 30])
def test_quota_applies_to_a_trainer_only_if_it_is_set(task_rows):
    settings = Settings(student=RoleSettings(model="trainer"), teaching=TeachingSettings(task_rows=task_rows))
    quota = TaskQuota(settings, has_teacher=True)
    assert not quota.add_row(replace(CHILD, task="teacher_sums"))
    assert next((count for count in range(2, 1000) if quota.add_request("teacher_sums")), None) == task_rows
