import pytest

from funicular.processors.estimation.servers import QueueingServer
from funicular.schemas.estimation import ServerLoad

LOAD = ServerLoad(concurrency=16, request_count=4, service_s={})


@pytest.mark.parametrize(
    ("request_count", "slowdown_exponent", "expected_s"), [(1, 0.5, 10), (16, 0, 10), (16, 0.5, 20), (48, 0.5, 20)]
)
def test_latency_grows_with_the_load(request_count, slowdown_exponent, expected_s):
    server = QueueingServer(LOAD, slowdown_exponent)
    for index in range(request_count):
        server.add_request(index, 10, now=0)
    assert server.next_finish_time == pytest.approx(expected_s)


def test_later_request_waits_for_a_slot():
    server = QueueingServer(ServerLoad(concurrency=1, request_count=1, service_s={}), 0)
    server.add_request("long", 10, now=0)
    server.add_request("short", 1, now=4)
    assert [(server.next_finish_time, server.pop_request()) for _ in range(2)] == [(10, "long"), (11, "short")]
