import pytest
from msgspec.structs import replace

from funicular.processors.router import is_length_limited
from funicular.processors.steering.truncation import TruncationMonitor
from funicular.schemas.model_profile import ModelProfile
from funicular.schemas.outcomes import Attempt, Verdict
from support.rows import create_seed, create_stored_problem

ATTEMPTS_BY_CODE = {
    "p": Attempt(response="", verdict=Verdict.CORRECT),
    "f": Attempt(response="", verdict=Verdict.WRONG),
    "t": Attempt(response="", verdict=Verdict.WRONG, truncated=True),
}


def create_monitor(limited_count, other_count, max_share=0.5):
    monitor, stored_problem = TruncationMonitor(max_share), create_stored_problem(create_seed())
    monitor.add_problems([replace(stored_problem, is_length_limited=True)] * limited_count)
    monitor.add_problems([stored_problem] * other_count)
    return monitor


@pytest.mark.parametrize(
    ("codes", "expected"), [("tt", True), ("pttt", True), ("tf", False), ("ff", False), ("tppp", False)]
)
def test_route_is_length_limited_only_if_truncated_attempts_decide_it(codes, expected):
    assert is_length_limited([ATTEMPTS_BY_CODE[code] for code in codes]) == expected


@pytest.mark.parametrize(
    ("limited_count", "other_count", "max_share", "expected"),
    [(15, 0, 0.5, False), (16, 0, 0.5, True), (11, 9, 0.5, False), (600, 400, 0.5, True), (500, 0, 1, False)],
)
def test_limit_is_exceeded_only_with_enough_evidence(limited_count, other_count, max_share, expected):
    assert create_monitor(limited_count, other_count, max_share).exceeds_limit == expected


@pytest.mark.parametrize(
    ("profile", "expected"),
    [
        (None, "raise student.max_tokens;"),
        (ModelProfile(max_tokens=4096), "--set student.max_tokens=32768;"),
        (ModelProfile(context_length=8192), "student.max_tokens=14336, and serve a context above 14,336 tokens"),
    ],
)
def test_message_names_the_settings_to_change(profile, expected):
    assert expected in create_monitor(20, 0).describe_excess(profile)
