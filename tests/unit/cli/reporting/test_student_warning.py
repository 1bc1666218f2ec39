import pytest
from msgspec.structs import replace

from funicular.cli.reporting.status_report import format_funnel
from funicular.cli.reporting.student_warning import describe_failing_student
from funicular.infra.lake.queries.totals import read_statistics
from funicular.infra.lake.writer import LakeWriter
from funicular.schemas.outcomes import Attempt, Verdict
from funicular.schemas.problem import Route
from funicular.schemas.settings.pipeline import OrderSettings
from support.lake import write_events
from support.rows import create_curated_event, create_seed

TRUNCATED_ATTEMPT = Attempt(response=f"\x1b[2JHi\n{'there ' * 1000}bye", verdict=Verdict.WRONG, truncated=True)


def create_events(numbers, difficulty, route=Route.DOWN, checkpoint="base"):
    seeds = (create_seed(number).with_difficulty(difficulty) for number in numbers)
    return [create_curated_event(seed, route, checkpoint) for seed in seeds]


def test_warning_quotes_a_reply_on_one_line_until_another_student_runs(lake):
    write_events(lake, *(replace(event, attempts=(TRUNCATED_ATTEMPT,)) for event in create_events(range(16), 0.1)))
    warning = describe_failing_student(lake)
    assert "0% of its attempts at the last 16 trivial problems" in warning
    assert 'replied: "[2JHi there' in warning and warning.endswith('bye"')
    assert warning.isprintable() and len(warning) < 700
    write_events(lake, *create_events([99], 0.1, checkpoint="other"))
    assert describe_failing_student(lake) is None


@pytest.mark.parametrize(
    ("difficulty", "failed_count", "passed_count", "is_reported"),
    [(0.1, 15, 0, False), (0.1, 18, 2, False), (3, 199, 0, False), (3, 200, 0, True), (3, 196, 4, False)],
)
def test_warning_thresholds(lake, difficulty, failed_count, passed_count, is_reported):
    passes = create_events(range(-passed_count, 0), difficulty, Route.UP)
    write_events(lake, *create_events(range(failed_count), difficulty), *passes)
    assert (describe_failing_student(lake) is not None) == is_reported


def test_truncated_share_is_the_same_in_the_sink_and_in_the_lake(lake):
    first_event, second_event = create_events(range(2), 1)
    events = [first_event, replace(second_event, attempts=(TRUNCATED_ATTEMPT,))]
    statistics = LakeWriter(lake, OrderSettings()).write_events(events * 2).statistics
    assert statistics == read_statistics(lake, OrderSettings())
    assert ["attempts", "3", "33.3%", "truncated"] in map(str.split, format_funnel(statistics))
