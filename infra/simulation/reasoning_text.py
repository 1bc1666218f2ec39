"""Random text with the size of a reasoning trace, for simulated long replies.

Words are drawn independently, so the text has no repeated phrases and compresses less than a real model's does.
"""

from functools import cache
from random import Random

import numpy as np

_COMMON_WORDS = "the = so is of to a + we and that Wait, - x let me if \\( \\) it be ok.\n\n in not but × ≈ sum for"
_RARE_WORD_COUNT = 3000
_NUMBER_SHARE = 0.2  # of the rare words
_SAMPLING_TABLE_SIZE = 1 << 16


def generate_reasoning(seed: int, token_count: int) -> str:
    """Return `token_count` words of about four characters each, spaces included. `seed` must not be negative."""
    indexes = np.random.default_rng(seed).integers(_SAMPLING_TABLE_SIZE, size=token_count, dtype=np.uint16)
    return _build_sampling_table()[indexes].tobytes().translate(None, b"\0").decode().rstrip()


@cache
def _build_sampling_table() -> np.ndarray:
    """Return NUL-padded words, each repeated in proportion to its frequency under Zipf's law."""
    rng = Random(0)
    words = _COMMON_WORDS.split(" ") + [
        str(rng.randrange(10_000))
        if rng.random() < _NUMBER_SHARE
        else "".join(rng.choices("eeettaaooiinnsshrrdlcumwfgypbv", k=rng.randint(2, 7)))
        for _ in range(_RARE_WORD_COUNT)
    ]
    weights = [1 / (rank + 1) for rank in range(1, len(words) + 1)]
    return np.array([f"{word} ".encode() for word in rng.choices(words, weights, k=_SAMPLING_TABLE_SIZE)], dtype="S8")
