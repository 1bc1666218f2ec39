from msgspec.structs import replace

from funicular.infra.lake.queries.parents import ParentSample
from funicular.schemas.outcomes import Attempt, Verdict
from support.lake import write_events
from support.rows import create_curated_event, create_seed


def test_sample_omits_reasoning_and_reads_only_ends_of_newest_failed_attempts(lake):
    assert ParentSample(lake, 10).read_failed_attempts(max_chars=4) == {}
    seeds = [create_seed(number, reasoning="A long trace") for number in range(2)]
    attempts = (
        Attempt(response="a longer reply", verdict=Verdict.WRONG, tokens=40_000_000),
        Attempt(response="a reply ≈ 2", verdict=Verdict.WRONG, tokens=20_000_000),
    )
    for seed in seeds:
        write_events(lake, replace(create_curated_event(seed), attempts=attempts))
    sample = ParentSample(lake, 10)
    assert [problem.reasoning for problem, _ in sample.read_diagnosed_problems()] == [None, None]
    failed_attempts = sample.read_failed_attempts(max_chars=4)
    assert list(failed_attempts) == [seeds[1].id]
    assert [attempt.response for attempt in failed_attempts[seeds[1].id]] == [" ≈ 2", "eply"]
