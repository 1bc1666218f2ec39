import pytest
from msgspec import UNSET
from msgspec.structs import replace

from funicular.infra.simulation.reasoning_text import generate_reasoning
from funicular.processors.router import diagnose_attempts
from funicular.schemas.events import AttemptedEvent, Candidate, CuratedEvent, TextReference, decode_event, encode_event
from funicular.schemas.outcomes import Attempt, Usage, Verdict
from funicular.schemas.problem import Pool
from funicular.schemas.settings import Settings
from funicular.schemas.settings.pipeline import SolveSettings
from funicular.streams.caches.long_responses import load_responses, rebuild_candidate, store_responses
from funicular.streams.caches.text_store import ExpiredTextError
from funicular.streams.runtime.event_context import EventContext, current_event_context
from funicular.streams.stages.route import RouteStage
from support.feed import create_group_part
from support.rows import create_curated_event, create_seed


class InMemoryTextStore:
    def __init__(self):
        self.texts = []

    async def store_texts(self, texts, partition):
        references = {}
        for text in texts:
            references[text] = TextReference(partition=partition, offsets=(len(self.texts),), digest="", size=len(text))
            self.texts.append(text)
        return references

    async def load_text(self, reference):
        if (text := self.texts[reference.offsets[0]]) is None:
            raise ExpiredTextError
        return text


def create_event(*responses):
    attempts = tuple(Attempt(response=response, verdict=Verdict.WRONG) for response in responses)
    return replace(create_curated_event(create_seed()), attempts=attempts)


async def test_event_with_short_responses_keeps_format_version_1():
    event = create_event("x" * 16_000, "")
    assert await store_responses(event, InMemoryTextStore(), EventContext("solve", 0)) is event
    assert b"response_parts" not in encode_event(event)


async def test_cached_texts_are_not_stored_again_by_any_stage():
    texts, reasoning, answer = InMemoryTextStore(), generate_reasoning(0, 5000), generate_reasoning(1, 5000)
    references = await texts.store_texts([reasoning, answer], 0)
    context = EventContext("solve", 0, stored_texts={text: (reference,) for text, reference in references.items()})
    event = create_event(f"<think>\n{reasoning}\n</think>\n\n{answer}", f"<think>Short.</think>{answer}", "4", "")
    stored_event = await store_responses(event, texts, context)
    assert stored_event.v == 2 and len(encode_event(stored_event)) < 2000

    context = EventContext("route", 0)
    loaded_event = await load_responses(decode_event(encode_event(stored_event), CuratedEvent), texts, context)
    assert loaded_event == event
    assert await store_responses(loaded_event, texts, context) == stored_event
    assert texts.texts == [reasoning, answer]


@pytest.mark.parametrize(("attempt_count", "char_count"), [(64, 9600), (64, 140_000), (2000, 2000), (1, 9_000_000)])
async def test_event_is_small_for_any_response_count_and_length(attempt_count, char_count):
    texts = InMemoryTextStore()
    event = create_event(*(f"{index:4}".ljust(char_count, "\x01") for index in range(attempt_count)))  # 6 bytes in JSON
    stored_event = await store_responses(event, texts, EventContext("solve", 0))
    assert len(encode_event(stored_event)) < 4_000_000
    assert stored_event is event or await load_responses(stored_event, texts, EventContext("sink", 0)) == event


@pytest.mark.parametrize("verdict", Verdict)
@pytest.mark.parametrize(
    "fields", [{}, *({"retest": True, "failures": 1, "pool": pool} for pool in (Pool.TRAIN, Pool.VALIDATION))]
)
def test_expired_event_yields_original_candidate_with_its_usage(verdict, fields):
    candidate, usage = Candidate(problem=create_seed(), **fields), (Usage(stage="solve", role="student", calls=1),)
    attempts = (Attempt(response="", verdict=verdict),)
    attempted = AttemptedEvent(candidate=candidate, checkpoint="base", attempts=attempts, usage=usage)
    diagnosis = diagnose_attempts(attempted, SolveSettings())
    curated = CuratedEvent(
        problem=candidate.problem, diagnosis=diagnosis, attempts=attempts, usage=usage, retest=candidate.retest
    )
    expected = replace(candidate, usage=usage, retry_count=1)
    assert rebuild_candidate(attempted) == rebuild_candidate(curated) == expected


async def test_each_expiry_after_routing_increments_retry_count():
    candidate, attempts = Candidate(problem=create_seed()), (Attempt(response="", verdict=Verdict.WRONG),)
    current_event_context.set(EventContext("route", 0))
    for expected_count in (1, 2, 3):
        attempted = AttemptedEvent(candidate=candidate, checkpoint="base", attempts=attempts)
        [(_, curated)] = await RouteStage(Settings()).handle_event(attempted)
        candidate = rebuild_candidate(curated)
        assert candidate.retry_count == expected_count


async def test_rollout_whose_text_has_expired_keeps_its_verdict():
    texts, event = InMemoryTextStore(), create_group_part(create_seed(), range(2))
    long_attempt, short_attempt = replace(event.attempts[0], response="x" * 20_000), event.attempts[1]
    event = replace(event, attempts=(long_attempt, short_attempt))
    stored_event = await store_responses(event, texts, EventContext("feed", 0))
    texts.texts[0] = None
    loaded_event = await load_responses(stored_event, texts, EventContext("route", 0))
    assert loaded_event == replace(event, attempts=(replace(long_attempt, response=""), short_attempt))
    with pytest.raises(ExpiredTextError):
        await load_responses(replace(stored_event, group=UNSET), texts, EventContext("route", 0))
