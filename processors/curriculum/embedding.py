"""Embed a statement as a unit vector of hashed words and word pairs, identically in every process."""

import re
import zlib
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

EMBEDDING_SIZE = 256
_MAX_EMBEDDED_CHARS = 2000
_TOKEN = re.compile(r"[^\W\d_]+|\d+|[-+*/^=<>%]")

Vector = NDArray[np.float32]


@lru_cache(maxsize=4096)
def embed_statement(statement: str) -> Vector:
    """Return the embedding of `statement`. The result is cached, so callers must not modify it.

    A number is represented by its digit count, so that problems from one template are neighbours.
    """
    tokens = _TOKEN.findall(statement[:_MAX_EMBEDDED_CHARS].lower())
    word_hashes = np.array(
        [len(token) if token.isdigit() else zlib.crc32(token.encode()) for token in tokens], np.uint64
    )
    ngrams = np.unique(np.concatenate([word_hashes, word_hashes[:-1] << 32 | word_hashes[1:]]))
    hashes = (ngrams * np.uint64(0x9E3779B97F4A7C15) >> 48).astype(np.int64)
    # Random signs make collisions cancel on average, so unrelated texts score near 0.
    vector = np.bincount(hashes % EMBEDDING_SIZE, weights=(hashes >> 15) * 2.0 - 1, minlength=EMBEDDING_SIZE)
    return (vector / max(float(np.linalg.norm(vector)), 1.0)).astype(np.float32)
