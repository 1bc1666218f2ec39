import pytest

from funicular.processors.steering.exhaustion import MismatchCounter, describe_exhaustion
from funicular.schemas.problem import Engine
from funicular.schemas.statistics import PipelineStatistics


def test_mismatch_count_resets_when_row_matches_order():
    def create_statistics(generated_count, matching_count):
        return PipelineStatistics(agents={"reduce": generated_count}, matching=matching_count)

    counter = MismatchCounter(create_statistics(100, 5))
    assert counter.update_count(create_statistics(130, 5)) == 30
    assert counter.update_count(create_statistics(140, 6)) == 0
    assert counter.update_count(create_statistics(150, 6)) == 10


@pytest.mark.parametrize(
    ("statistics", "engines", "expected"),
    [
        (PipelineStatistics(rejected={"holdout": 2}), [Engine.EXACT], "no seed was accepted (rejected: holdout 2)"),
        (PipelineStatistics(agents={"seed": 2}, routes={"unknown": 2}), [Engine.EXACT], "could be graded"),
        (PipelineStatistics(agents={"seed": 2}, unread_seeds=2), [Engine.EXACT], "--teacher"),
        (PipelineStatistics(agents={"seed": 2}, unread_seeds=2), list(Engine), "steer.max_depth"),
    ],
)
def test_exhaustion_message_names_cause(statistics, engines, expected):
    assert expected in describe_exhaustion(statistics, engines)
