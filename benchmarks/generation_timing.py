"""The sampling settings and timer that generation.py and torch_generation.py share."""

import time
from contextlib import contextmanager

from harness.cpu_time import get_cpu_seconds

SAMPLES_PER_QUESTION = 2
TEMPERATURE = 0.7


@contextmanager
def measure_token_rates(method, results):
    """Yield a list for each sample's token count. Store tokens per second and per CPU second in `results[method]`."""
    token_counts, started_at, initial_cpu_s = [], time.perf_counter(), get_cpu_seconds()
    yield token_counts
    total_tokens, sample_count = sum(token_counts), len(token_counts)
    wall_rate = total_tokens / (time.perf_counter() - started_at)
    cpu_rate = total_tokens / (get_cpu_seconds() - initial_cpu_s)
    results[method] = wall_rate, cpu_rate
    print(
        f"{method:28}{sample_count:9}{total_tokens / sample_count:13.0f}{wall_rate:10.0f}{cpu_rate:14.0f}", flush=True
    )
