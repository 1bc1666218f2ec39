from collections import Counter

import pytest

from funicular.processors.steering.flow_control import (
    PipelineLoad,
    get_seed_capacity,
    get_slot_count,
    get_student_capacity,
    get_teacher_capacity,
    limit_to_model_share,
)
from funicular.schemas.problem import Engine
from funicular.schemas.settings import Settings
from funicular.schemas.statistics import PipelineStatistics

SETTINGS = Settings()


def create_load(**overrides):
    """Return the load of an empty pipeline whose teacher has already produced rows."""
    defaults = {
        "statistics": PipelineStatistics(engines={Engine.MODEL: 100}),
        "student_slot_count": 100,
        "teacher_slot_count": 50,
        "ranker_slot_count": 30,
        "exact_lag": 0,
        "teacher_lag": 0,
        "exact_in_flight_count": 0,
        "teacher_in_flight_count": 0,
        "in_transit_count": 0,
    }
    return PipelineLoad(**defaults | overrides)


@pytest.mark.parametrize(("worker_count", "expected"), [(0, 12), (1, 12), (2, 36), (3, 60)])
def test_slot_count_grows_with_worker_count(worker_count, expected):
    assert get_slot_count(8, worker_count) == expected


@pytest.mark.parametrize(
    ("load", "expected"),
    [
        pytest.param(create_load(), 100, id="empty"),
        pytest.param(create_load(exact_in_flight_count=70), 30, id="partly full"),
        pytest.param(create_load(exact_in_flight_count=170), 0, id="overfull"),
        pytest.param(create_load(in_transit_count=25.9), 125, id="requests in transit"),
        pytest.param(create_load(exact_lag=1590), 10, id="lag near limit"),
        pytest.param(create_load(exact_in_flight_count=70, teacher_lag=20), 50, id="seeds wait for teacher"),
        pytest.param(create_load(teacher_lag=40, teacher_in_flight_count=40), 100, id="busy teacher"),
    ],
)
def test_student_capacity(load, expected):
    assert get_student_capacity(SETTINGS, load) == expected


def test_capacity_is_zero_at_row_limit():
    settings, load = Settings(rows=10), create_load(statistics=PipelineStatistics(matching=10))
    assert get_student_capacity(settings, load) == get_teacher_capacity(settings, load, is_failing=False) == 0


@pytest.mark.parametrize(("teacher_lag", "expected"), [(0, 77), (10, 20), (45, -15)])
def test_ranker_slots_limit_seeds_while_seeds_wait_for_teacher(teacher_lag, expected):
    assert get_seed_capacity(SETTINGS, create_load(teacher_lag=teacher_lag), student_capacity=77) == expected


@pytest.mark.parametrize(
    ("load", "is_failing", "expected"),
    [
        pytest.param(create_load(teacher_in_flight_count=20), False, 30, id="partly full"),
        pytest.param(create_load(statistics=PipelineStatistics()), False, 16, id="no teacher row yet"),
        pytest.param(create_load(teacher_lag=795), False, 5, id="lag near limit"),
        pytest.param(create_load(exact_lag=1601), False, 0, id="student overloaded"),
        pytest.param(create_load(teacher_in_flight_count=1), True, 1, id="failing"),
        pytest.param(create_load(teacher_in_flight_count=9), True, 0, id="failing and overfull"),
    ],
)
def test_teacher_capacity(load, is_failing, expected):
    assert get_teacher_capacity(SETTINGS, load, is_failing=is_failing) == expected


@pytest.mark.parametrize(("model_share", "expected"), [(0, 0), (0.5, 6), (0.75, 26), (0.9, 50), (1, 50)])
def test_teacher_requests_are_limited_to_model_share(model_share, expected):
    assert limit_to_model_share(50, model_share, Counter({Engine.EXACT: 10, Engine.MODEL: 4})) == expected
