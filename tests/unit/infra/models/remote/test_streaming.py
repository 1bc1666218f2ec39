import pytest

from funicular.infra.models.remote.streaming import StreamingPolicy


def count_streamed_requests(policy):
    return sum(bool(policy.build_stream_fields()) for _ in range(100))


@pytest.mark.parametrize(
    ("duration_s", "was_interrupted", "expected_count"),
    [(100, False, 2), (0.1, True, 2), (300, False, 100), (60, True, 100)],
)
def test_all_requests_are_streamed_after_a_slow_or_interrupted_one(duration_s, was_interrupted, expected_count):
    policy = StreamingPolicy(timeout_s=900, is_hosted=False)
    policy.record_request(duration_s, was_interrupted)
    assert count_streamed_requests(policy) == expected_count


def test_all_requests_to_a_hosted_api_are_streamed():
    assert count_streamed_requests(StreamingPolicy(timeout_s=900, is_hosted=True)) == 100


def test_stream_interval_is_sent_only_to_a_server_that_supports_it():
    policy = StreamingPolicy(timeout_s=900, is_hosted=False)
    assert "stream_interval" not in policy.build_stream_fields()
    policy.supports_stream_interval = True
    assert policy.build_stream_fields()["stream_interval"] == 512
