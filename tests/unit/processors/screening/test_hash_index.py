"""Test the open-addressing hash table against a dict."""

import random

from funicular.processors.screening.hash_index import HashIndex


def test_hash_index_matches_dict_across_resizes():
    rng, index, expected = random.Random(0), HashIndex(), {}
    keys = [0, *(rng.getrandbits(64) - 2**63 for _ in range(5000))]
    for value in range(1, 10_000):
        key = rng.choice(keys)
        assert index.put(key, value) == expected.get(key, 0)
        expected[key] = value
    assert [index.get(key) for key in keys] == [expected.get(key, 0) for key in keys]
