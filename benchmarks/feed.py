"""Measure one feed worker: the latency of a sample from a warm buffer, and the rollouts graded and stored a second.

The trainer is simulated: it takes no time, and passes a problem with a probability that falls with its complexity. The
worker runs every stage, so it also generates the children.
"""

import argparse
import asyncio
import itertools
import signal
import tempfile
import time
import uuid
from pathlib import Path
from random import Random
from statistics import median

import aiohttp
import msgspec
import psutil

from funicular.infra.simulation.reasoning_text import generate_reasoning
from harness.factory import FactoryDriver, wait_until

GROUP_SIZE = 8
FILLER_COUNT = 512
REFILL_PAUSE_S = 3
WARM_UP_STEP_COUNT = 2


class SimulatedTrainer:
    def __init__(self, session, token_count, request_size):
        self.rollout_count = 0
        self._session, self._request_size = session, request_size
        self._fillers = [generate_reasoning(seed, token_count) for seed in range(FILLER_COUNT)]
        self._rng, self._steps = Random(0), itertools.count()

    async def sample_problems(self, count):
        return (await self._post_body("/v1/sample", {"count": count}))["problems"]

    async def report_groups(self, problems):
        """Post a group for each of `problems`, and check that each reward is the expected one."""
        step = next(self._steps)
        graded_rollouts = [self._build_rollout(problem) for problem in problems for _ in range(GROUP_SIZE)]

        async def post_batch(batch):
            rollouts, expected_rewards = zip(*batch, strict=True)
            body = {"request_id": uuid.uuid4().hex, "step": step, "rollouts": rollouts}
            rewards = (await self._post_body("/v1/rollouts", body))["rewards"]
            assert [reward == 1 for reward in rewards] == list(expected_rewards)

        await asyncio.gather(*map(post_batch, itertools.batched(graded_rollouts, self._request_size, strict=False)))
        self.rollout_count += len(graded_rollouts)

    def _build_rollout(self, problem):
        is_correct = self._rng.random() < 1 / (1 + 2 ** ((problem["complexity"] or 0) - 2))
        answer = problem["answer"] if is_correct else -self._rng.randrange(10**8, 10**9)
        # The number makes each text distinct, since identical rollouts are graded once.
        reasoning = f"{self._rng.random()} {self._rng.choice(self._fillers)}"
        return {"id": problem["id"], "completion": f"{reasoning}\n\nThe answer is $\\boxed{{{answer}}}$."}, is_correct

    async def _post_body(self, path, body):
        async with self._session.post(path, data=msgspec.json.encode(body)) as response:
            assert response.status == 200, await response.text()
            return msgspec.json.decode(await response.read())


async def measure_latency(trainer, args):
    latencies_ms = []
    for _ in range(WARM_UP_STEP_COUNT + args.samples):
        started_at = time.monotonic()
        problems = await trainer.sample_problems(args.batch)
        latencies_ms.append(1000 * (time.monotonic() - started_at))
        await trainer.report_groups(problems)
        await asyncio.sleep(REFILL_PAUSE_S)
    print(f"First sample, from the start of the process: {latencies_ms[0] / 1000:.1f} s")
    if warm_ms := latencies_ms[WARM_UP_STEP_COUNT:]:
        print(f"{args.batch} problems: median {median(warm_ms):.0f} ms, maximum {max(warm_ms):.0f} ms")


async def measure_throughput(trainer, factory, process, args):
    """Time from the first sample until `attempts` has every rollout."""
    initial_count, initial_cpu_s, started_at = trainer.rollout_count, sum(process.cpu_times()[:2]), time.monotonic()
    while time.monotonic() - started_at < args.seconds:
        await trainer.report_groups(await trainer.sample_problems(args.batch))
    wait_until(lambda: len(factory.lake.read_arrow("attempts", ["verdict"])) >= trainer.rollout_count)
    elapsed_s, cpu_s = time.monotonic() - started_at, sum(process.cpu_times()[:2]) - initial_cpu_s
    count = trainer.rollout_count - initial_count
    print(f"{count:,} rollouts of {args.tokens:,} tokens graded and stored: {count / elapsed_s:,.0f} a second")
    print(f"Main worker process: {1000 * cpu_s / count:.3f} CPU ms a rollout, {process.memory_info().rss / 1e6:.0f} MB")


async def run_benchmark(factory, args):
    feed = factory.start_feed(*args.seeds, *([] if args.seeds else ["--tasks", args.tasks]))
    async with aiohttp.ClientSession(feed.url, headers={"Authorization": f"Bearer {feed.token}"}) as session:
        trainer = SimulatedTrainer(session, args.tokens, args.request_size)
        await measure_latency(trainer, args)
        await measure_throughput(trainer, factory, psutil.Process(feed.process.pid), args)
    feed.process.send_signal(signal.SIGINT)
    assert feed.process.wait() == 0, factory.log_path.read_text()
    assert len(factory.lake.read_arrow("attempts", ["verdict"])) == trainer.rollout_count
    print(f"{factory.count_generated_rows():,} generated rows. {factory.run_command('audit').stdout.splitlines()[-1]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=Path, help="Seed files to use instead of --tasks")
    parser.add_argument("--tasks", default="all")
    parser.add_argument("--batch", type=int, default=512, help="Problems per step")
    parser.add_argument("--tokens", type=int, default=1000, help="Tokens per rollout")
    parser.add_argument("--request-size", type=int, default=1024, help="Rollouts per request; verl sends 1")
    parser.add_argument("--samples", type=int, default=8, help="Timed samples")
    parser.add_argument("--seconds", type=float, default=20, help="Duration of the throughput measurement")
    args = parser.parse_args()
    args.seeds = [path.resolve() for path in args.seeds]
    with tempfile.TemporaryDirectory() as directory, FactoryDriver(Path(directory)) as factory:
        asyncio.run(run_benchmark(factory, args))


if __name__ == "__main__":
    main()
