"""Measure the model client's CPU time per call of 8 long replies with log-probabilities, by the way it is streamed.

The simulated server runs in another thread, whose CPU time is excluded. It sends each reply without pauses.
"""

import argparse
import os
import time

import uvloop

from funicular.infra.models import ModelManager
from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.protocols import CompletionRequest, Message
from funicular.schemas.settings import RoleSettings, Settings
from harness import long_traffic

# Maps each mode to its `timeout_s` and to the server's `owned_by`. A timeout under 120 s streams every request.
MODES = {"not streamed": (900, "vllm"), "vLLM stream_interval": (119, "vllm"), "one event per token": (119, "other")}
WARM_UP_CALLS = 2  # the first requests are always streamed


async def measure_mode(timeout_s, owner, call_count):
    """Return the CPU milliseconds per call."""
    with SimulatedServer(long_traffic.generate_long_response) as server:
        server.owner = owner
        async with ModelManager(Settings(student=RoleSettings(model=server.url, timeout_s=timeout_s))) as models:
            student, messages = await models.open_model("student"), (Message("user", "What is 2 + 2?"),)
            for _ in range(WARM_UP_CALLS):
                await student.complete(CompletionRequest(messages=messages, seed=0, max_tokens=1))
            started_at = time.thread_time()
            for seed in range(call_count):
                request = CompletionRequest(messages=messages, seed=seed, n=long_traffic.ATTEMPT_COUNT, logprobs=True)
                assert all(completion.logprob < 0 for completion in await student.complete(request))
            return (time.thread_time() - started_at) * 1e3 / call_count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10)
    args = parser.parse_args()
    for name, (timeout_s, owner) in MODES.items():
        cpu_ms = uvloop.run(measure_mode(timeout_s, owner, args.calls))
        print(f"{name}: {cpu_ms:.1f} CPU ms per call (load average {os.getloadavg()[0]:.1f})", flush=True)


if __name__ == "__main__":
    main()
