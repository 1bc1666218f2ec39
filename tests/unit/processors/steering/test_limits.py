import pytest

from funicular.processors.steering.limits import get_request_limit
from funicular.schemas.outcomes import Usage
from funicular.schemas.problem import Engine
from funicular.schemas.settings import Settings
from funicular.schemas.statistics import PipelineStatistics


@pytest.mark.parametrize(("matching_count", "expected"), [(0, 1000), (2900, 100), (3000, 0)])
def test_request_limit_shrinks_near_row_limit(matching_count, expected):
    statistics = PipelineStatistics(agents={"reduce": matching_count}, matching=matching_count)
    assert get_request_limit(Settings(rows=3000), statistics, Engine.EXACT) == expected


@pytest.mark.parametrize(("token_count", "expected"), [(0, 1), (100, 4), (1_600_000, 1), (2_048_000, 0)])
def test_budget_allows_one_request_of_unknown_cost_and_none_that_would_far_exceed_it(token_count, expected):
    usage = Usage(stage="solve", role="student", calls=1, completion_tokens=token_count)
    statistics = PipelineStatistics(usage=(usage,))
    assert get_request_limit(Settings(max_tokens=3_000_000), statistics, Engine.EXACT) == expected


def test_mismatched_rows_raise_request_limit_only_to_third_of_generated_rows():
    statistics = PipelineStatistics(agents={"reduce": 150}, matching=2)
    assert get_request_limit(Settings(rows=60), statistics, Engine.EXACT) == 50


@pytest.mark.parametrize(("exact_count", "expected"), [(0, 300), (750, 75)])
def test_teacher_is_asked_only_for_its_share_of_the_remaining_rows(exact_count, expected):
    engines = {Engine.EXACT: exact_count, Engine.MODEL: 984 - exact_count}
    statistics = PipelineStatistics(agents={"reduce": 984}, engines=engines, matching=984)
    assert get_request_limit(Settings(rows=1184), statistics, Engine.MODEL) == expected
