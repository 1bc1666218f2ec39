import random

from funicular.processors.exact.word_problems.lexicon import sample_person


def test_sampled_name_shares_no_prefix_with_an_existing_name():
    rng = random.Random(0)
    names = [sample_person("Sofia Ann", rng).name for _ in range(500)]
    assert [name for name in names if name.startswith(("So", "An"))] == []
