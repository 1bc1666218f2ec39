from funicular.streams.caches.record_cache import RecordCache


def test_least_recently_used_value_is_evicted_at_byte_limit():
    cache, value = RecordCache(25_000), b"x" * 10_000
    for key in (b"a", b"b", b"b"):
        cache.set_value(key, value)
    assert cache.get_value(b"a") == value
    cache.set_value(b"c", value)
    assert [cache.get_value(key) for key in (b"a", b"b", b"c")] == [value, None, value]
