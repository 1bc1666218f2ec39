"""Long replies: stored once, never too large for an event, and recoverable after Kafka has deleted them."""

from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.events import CuratedEvent, decode_event
from funicular.schemas.topics import Topic
from funicular.streams.operations.audit import run_audit
from harness.factory import wait_until
from harness.long_traffic import MAX_TOKENS, generate_long_response, is_response_intact

ATTEMPT_COUNT = 64
SEEDS = (
    {"question": "What is the fourth smallest of the prime numbers?", "answer": "7"},
    {"question": "How many faces does a dodecahedron have?", "answer": "12"},
)


def respond_with_max_length(messages, seed, index):
    return generate_long_response(messages, seed, index, token_range=(MAX_TOKENS - 20, MAX_TOKENS - 20))


def read_topic(cluster, topic):
    return list(cluster.read_records(backlog[1:] for backlog in cluster.fetch_backlog({"test": [topic]})))


def test_largest_results_are_stored_once_and_only_expired_one_is_sampled_again(factory):
    student, cluster = factory.enter_context(SimulatedServer(respond_with_max_length)), factory.connect_cluster()
    flags = ("--student", student.url, "--attempts", ATTEMPT_COUNT, "--set", f"student.max_tokens={MAX_TOKENS}")
    flags += ("--set", "solve.logprobs=false")
    run = factory.start_command(
        "run", factory.write_seeds(*SEEDS), *flags, "--stages", "steer,screen,verify,rank,solve,route"
    )
    wait_until(lambda: len(read_topic(cluster, Topic.CURATED)) == len(SEEDS))
    run.terminate()
    assert run.wait(60) == 0
    assert len(read_topic(cluster, Topic.TEXTS)) == student.sample_count == len(SEEDS) * ATTEMPT_COUNT
    other_records = [
        record for topic in (Topic.REPLIES, Topic.ATTEMPTED, Topic.CURATED) for record in read_topic(cluster, topic)
    ]
    assert max(len(record.value) for record in other_records) < 30_000

    events = [decode_event(record.value, CuratedEvent) for record in read_topic(cluster, Topic.CURATED)]
    oldest_reference = min((event.response_parts[0][1] for event in events), key=lambda reference: reference.offsets)
    backlog = cluster.fetch_backlog({"test": [Topic.TEXTS]})[oldest_reference.partition]
    cluster.delete_processed_records([backlog._replace(start=1)], retention_ms=-60_000)

    run = factory.start_command("run", *flags, "--stages", "solve,route,sink")
    wait_until(lambda: len(factory.read_rows()) == len(SEEDS))
    run.terminate()
    assert run.wait(60) == 0
    assert student.sample_count == (len(SEEDS) + 1) * ATTEMPT_COUNT
    responses = [row["response"] for row in factory.read_rows("attempts")]
    assert sum(map(is_response_intact, responses)) == len(responses) == len(SEEDS) * ATTEMPT_COUNT
    assert sum(usage["calls"] for row in factory.read_rows("diagnoses") for usage in row["usage"]) == len(SEEDS) + 1
    assert not run_audit(factory.lake, cluster).faults
