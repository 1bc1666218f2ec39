"""Simulated traffic of a reasoning student: 256 calls in flight, each for 8 replies of 8,000 to 30,000 tokens."""

import zlib
from random import Random

from funicular.infra.simulation.reasoning_text import generate_reasoning
from funicular.schemas.reasoning import THINK_END_TAG, THINK_START_TAG
from harness.factory import WRONG_RESPONSE

CONCURRENCY = 256
ATTEMPT_COUNT = 8
MAX_TOKENS = 32_768
TOKEN_RANGE = (8000, 30_000)
LATENCY_RANGE_S = (8, 24)  # far shorter than a GPU needs, so that a run takes minutes


def generate_long_response(messages, seed, index, token_range=TOKEN_RANGE):
    """Return a reproducible wrong response whose final line has a checksum of its reasoning."""
    rng = Random(f"{seed} {index}")
    reasoning = generate_reasoning(rng.getrandbits(64), rng.randint(*token_range))
    return f"{THINK_START_TAG}\n{reasoning}\n{THINK_END_TAG}\n\n{_format_final_line(reasoning)}"


def is_response_intact(response):
    """Return whether `response` is a whole result of `generate_long_response`."""
    reasoning, _, final_line = response.removeprefix(THINK_START_TAG).partition(THINK_END_TAG)
    return final_line.strip() == _format_final_line(reasoning.strip())


def _format_final_line(reasoning):
    return f"The checksum is {zlib.crc32(reasoning.encode())}. {WRONG_RESPONSE}"
