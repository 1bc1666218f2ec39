from funicular.streams.runtime.producer import compute_flush_interval


def test_flush_interval_grows_with_the_record_rate_within_its_bounds():
    intervals = [compute_flush_interval(record_count, elapsed_s=1) for record_count in (1, 100, 500, 1000, 100_000)]
    assert intervals == [0.04, 0.04, 0.1, 0.2, 0.2]
