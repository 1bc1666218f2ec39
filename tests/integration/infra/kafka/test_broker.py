import psutil

from funicular.infra.kafka.broker import LocalBroker
from funicular.infra.kafka.cluster import Backlog, Cluster
from funicular.schemas.settings.pipeline import KafkaSettings
from funicular.schemas.topics import Topic


def find_broker_processes(home):
    return [
        child for child in psutil.Process().children() if child.name() == "java" and child.cwd() == str(home / "kafka")
    ]


def test_broker_is_shared_and_is_restarted_when_its_owner_exits(tmp_path):
    home = tmp_path / "a home with spaces, é and #"
    first_broker = LocalBroker(home).__enter__()
    with LocalBroker(home) as second_broker:
        (first_process,) = find_broker_processes(home)
        listeners = [
            connection for connection in first_process.net_connections() if connection.status == psutil.CONN_LISTEN
        ]
        assert {listener.laddr.ip for listener in listeners} <= {"127.0.0.1", "::ffff:127.0.0.1"}
        cluster = Cluster(second_broker.address, KafkaSettings())
        cluster.create_topics()
        cluster.write_records(Topic.SEEDS, [b"one", b"two"])
        first_broker.__exit__()
        assert not first_process.is_running()
        assert cluster.fetch_backlog({"seeds": [Topic.SEEDS]}) == [Backlog("seeds", Topic.SEEDS, 0, 0, 2)]
        cluster.close()
    assert not find_broker_processes(home)
