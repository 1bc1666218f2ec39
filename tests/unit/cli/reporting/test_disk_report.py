import time

from funicular.cli.reporting.disk_report import format_disk_usage
from funicular.infra.lake.disk_history import SizeSample, Store
from funicular.streams.monitoring.disk_usage import build_disk_usage


def test_growth_and_time_until_full_come_from_the_samples():
    now = time.time()
    samples = [SizeSample(now - 4 * 3600, 1_000_000_000), SizeSample(now - 3600, 7_000_000_000)]
    usage_by_store = {
        Store.LAKE: build_disk_usage("/lake", None, 20_000_000_000, samples),
        Store.KAFKA: build_disk_usage("/kafka", 600_000_000, 20_000_000_000, samples),
    }
    assert [" ".join(line.split()) for line in format_disk_usage(usage_by_store)[1:]] == [
        "lake /lake 7.0 GB 20.0 GB +2.0 GB/h 3 h 10 h",
        "kafka /kafka 600.0 MB 20.0 GB -100.0 MB/h 4 h",
        "The size of lake was measured 60 min ago.",
    ]


def test_unknown_size_is_explained():
    lines = format_disk_usage({Store.KAFKA: build_disk_usage("kafka:9092", None, None, [])})
    assert lines[1].split() == ["kafka", "kafka:9092"] and "does not report" in lines[2]
