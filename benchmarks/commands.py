"""Measure the time and peak memory of the commands and the Python API, on a synthetic lake of each size."""

import argparse
import json
import re
import subprocess
import sys
import time
from pathlib import Path

from funicular.infra.simulation.paced_server import PacedServer
from harness.benchmark_factory import BenchmarkFactory
from harness.cpu_time import get_cpu_seconds
from harness.synthetic_lake import build_synthetic_lake

# VmHWM is used because ru_maxrss inherits the peak of the parent process.
MEASUREMENT_TEMPLATE = """
import re, sys, time
{}
print(time.process_time(), re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
COMMAND_TEMPLATE = "from funicular.cli.main import main; assert main({!r}) == 0"
SELECT_BATCH_PROGRAM = """
from funicular.infra.lake import Lake
from funicular.schemas.settings import Settings
from funicular.training.student import StudentJob
lake = Lake(Settings().lake_uri)
batch = StudentJob(Settings(), lake).select_batch(lake.get_version("problems"), {}, 0)
assert len(batch.rows) >= min(1000, int(sys.argv[1]) // 10)
"""
GENERATE_PROGRAM = """
from funicular.cli.main import main
assert main(["generate", "all", "--complexity", "8", "--count", str(max(1, int(sys.argv[1]) // 10_000))]) == 0
"""
DOCTOR_PROGRAM = """
from funicular.cli.main import main
from funicular.infra.simulation.server import SimulatedServer
with SimulatedServer(lambda *_: "The answer is 4.") as server:
    assert main(["doctor", "--student", server.url]) == 0
"""
HOLDOUT_PROGRAM = """
from itertools import islice
from funicular.cli.main import main
with open("seeds.jsonl") as seeds, open("holdout.jsonl", "w") as holdouts:
    holdouts.writelines(islice(seeds, int(sys.argv[1]) // 100))
assert main(["holdout", "add", "holdout.jsonl"]) == 0
"""
API_TEMPLATE = "from funicular import api; row_count = int(sys.argv[1]); count = row_count // 100; {}"
API_CALLS = {
    "read_table": "assert len(api.read_table(columns=['id', 'statement', 'answer'])) >= row_count",
    "read_seeds": "assert len(api.read_seeds('seeds.jsonl')) >= row_count",
    "generate_problems": "assert len(api.generate_problems('lattice_paths', complexity=8, count=count)) == count",
    "apply_agent": "assert len(api.apply_agent('increase', api.read_seeds('seeds.jsonl', limit=count))) == count",
    "grade_response": (  # each response has 100 kB of reasoning
        "reasoning = '<think>' + 'So $x = 3$, or not. ' * 5000 + '</think>'; "
        "assert all(api.grade_response(seed, reasoning + '\\\\boxed{' + seed.answer + '}') == api.Verdict.CORRECT "
        "for seed in api.read_seeds('seeds.jsonl', limit=count))"
    ),
}
EXTENSION_BY_EXPORT_FORMAT = {"sft": "jsonl", "rl": "parquet", "verl": "parquet", "dpo": "jsonl", "chains": "jsonl"}
# The Python source that each job runs. A job with None is measured by `measure_worker_start` instead.
PROGRAM_BY_JOB = {
    "status": COMMAND_TEMPLATE.format(["status"]),
    "audit": COMMAND_TEMPLATE.format(["audit"]),
    **{
        f"export {name}": COMMAND_TEMPLATE.format(["export", "--format", name, "--out", f"out.{extension}"])
        for name, extension in EXTENSION_BY_EXPORT_FORMAT.items()
    },
    "tasks": COMMAND_TEMPLATE.format(["tasks"]),
    "generate": GENERATE_PROGRAM,
    "doctor": DOCTOR_PROGRAM,
    "batch": SELECT_BATCH_PROGRAM,
    **{name: API_TEMPLATE.format(call) for name, call in API_CALLS.items()},
    "run": None,
    "run again": None,  # starts from the screen cache that the first run saved
    "ingest": COMMAND_TEMPLATE.format(["ingest", "seeds.jsonl"]),
    "holdout add": HOLDOUT_PROGRAM,
}


def measure_program(factory, program, row_count):
    """Return the wall seconds, CPU seconds and peak kilobytes of the Python source `program`."""
    started_at = time.monotonic()
    command = [sys.executable, "-c", MEASUREMENT_TEMPLATE.format(program), str(row_count)]
    result = subprocess.run(command, cwd=factory.directory, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    cpu_s, peak_kb = result.stdout.splitlines()[-1].split()
    return time.monotonic() - started_at, float(cpu_s), int(peak_kb)


def measure_worker_start(factory):
    """Measure a worker until a new seed reaches the student, which requires steer and screen to load the lake."""
    question = f"What is {time.time_ns()} times 0?"
    factory.run_command("ingest", factory.write_seeds({"question": question, "answer": "0"}))
    with PacedServer(0.5) as server:
        started_at, worker = time.monotonic(), factory.start_worker(server)
        while all(body["messages"][-1]["content"] != question for body in list(server.request_bodies)):
            assert worker.poll() is None, factory.log_path.read_text()
            time.sleep(0.05)
        peak_kb = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.pid}/status").read_text())[1])
        measurements = time.monotonic() - started_at, get_cpu_seconds(worker.pid), peak_kb
        factory.stop_workers(worker)
        return measurements


def write_seed_file(factory):
    """Write one seed per row of the lake, with a prefix that makes its statement new."""
    with open(factory.directory / "seeds.jsonl", "w") as file:
        for statement, answer, solution in factory.lake.read_values("problems", ["statement", "answer", "solution"]):
            print(json.dumps({"question": f"Again: {statement}", "answer": answer, "solution": solution}), file=file)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--only", nargs="+", choices=PROGRAM_BY_JOB, default=list(PROGRAM_BY_JOB))
    args = parser.parse_args()
    print("| Rows | Job | Seconds | CPU s | Peak MB |\n" + "|---" * 5 + "|")
    for row_count in args.rows:
        with BenchmarkFactory(seed_count=0) as factory:
            build_synthetic_lake(factory.lake.uri, row_count)
            for job in args.only:
                program = PROGRAM_BY_JOB[job]
                if program and "seeds.jsonl" in program:  # `measure_worker_start` overwrites the file
                    write_seed_file(factory)
                wall_s, cpu_s, peak_kb = (
                    measure_program(factory, program, row_count) if program else measure_worker_start(factory)
                )
                print(f"| {row_count:,} | {job} | {wall_s:.1f} | {cpu_s:.1f} | {peak_kb >> 10} |", flush=True)


if __name__ == "__main__":
    main()
