import pytest
from msgspec.structs import replace

from funicular.infra.lake.writer import CommitResult
from funicular.schemas.events import MAX_EVENT_BYTES, encode_event
from funicular.schemas.statistics import PipelineStatistics
from funicular.schemas.text import MAX_SOLUTION_CHARS
from funicular.streams.commit_events import build_commit_events
from support.feed import create_curated_group
from support.rows import create_curated_event, create_seed


def test_large_commit_is_split_into_events_below_size_limit():
    text = "\N{GRINNING FACE}" * MAX_SOLUTION_CHARS
    problems = [create_seed(number, solution=text, program=text) for number in range(12)]
    curated_events = [create_curated_event(replace(problem, reasoning="Not for STEER")) for problem in problems]
    withdrawn_ids = {f"{number:032}" for number in range(250_000)}
    result = CommitResult(PipelineStatistics(), curated_events, withdrawn_ids)
    events = list(build_commit_events(result, include_failed_attempts=True))
    assert max(len(encode_event(event)) for event in events) < MAX_EVENT_BYTES
    assert [stored.problem for event in events for stored in event.stored] == problems
    assert {problem_id for event in events for problem_id in event.withdrawn} == withdrawn_ids


@pytest.mark.parametrize(("is_included", "expected"), [(True, "Rollout 1"), (False, None)])
def test_failed_attempt_is_optional(is_included, expected):
    result = CommitResult(PipelineStatistics(), [create_curated_group(create_seed(), range(2))])
    [event] = build_commit_events(result, is_included)
    assert event.stored[0].failed_attempt == expected
