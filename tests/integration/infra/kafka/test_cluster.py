from funicular.infra.kafka.cluster import Backlog
from funicular.schemas.topics import Topic


def test_records_are_deleted_only_when_processed_and_older_than_retention(factory):
    cluster = factory.connect_cluster()
    cluster.write_records(Topic.PROPOSED, [b"0", b"1", b"2", b"3"])
    backlogs, all_offsets = [Backlog("screen", Topic.PROPOSED, 0, start=2, end=4)], [(Topic.PROPOSED, 0, 0, 4)]
    cluster.delete_processed_records(backlogs)
    assert len(list(cluster.read_records(all_offsets))) == 4
    cluster.delete_processed_records(backlogs, retention_ms=-60_000)
    assert [record.value for record in cluster.read_records(all_offsets)] == [b"2", b"3"]
