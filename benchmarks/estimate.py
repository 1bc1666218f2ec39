"""Compare `funicular estimate` with the run that it projects, on simulated models.

python benchmarks/estimate.py DATA_DIRECTORY [SCENARIO]... [--out DIRECTORY]

DATA_DIRECTORY has the seed files that the scenarios name. The run's tokens and cost are counted at the servers, as a
provider would bill them. With `--out`, each command's result is saved, and a saved result is not measured again.
"""

import argparse
import contextlib
import json
import os
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from random import Random

from funicular.infra.lake.queries.totals import read_statistics
from funicular.infra.simulation.encoding import count_tokens
from funicular.infra.simulation.server import SimulatedServer
from funicular.infra.simulation.teacher import SimulatedTeacher, get_prompt_kind
from funicular.schemas.settings.pipeline import OrderSettings
from harness.factory import WRONG_RESPONSE, FactoryDriver, run_funicular
from harness.simulated_tasks import PROGRAM, TaskModel, format_task_reply

PRICES = {"student": (0.1, 0.4), "teacher": (1, 4)}  # per million prompt and completion tokens
THINKING_WORDS = 300  # the median in a teacher's reply
LIMITED_FLAGS = ("--rows", "1000", "--set", "student.concurrency=24", "--set", "teacher.concurrency=32")


@dataclass(frozen=True)
class Scenario:
    seed_file: str
    ability: float  # the difficulty at which the student passes half of its attempts
    teacher: SimulatedTeacher | None = None
    task_rate: float = 0  # the fraction of requests for a task that the teacher does not decline
    flags: tuple[str, ...] = ("--rows", "1000")
    latency_s: tuple[float, float] = (0.3, 0.3)  # the mean of a call to the student, and to the teacher


SCENARIOS = {
    "development": Scenario("gsm8k_test.jsonl", 1, SimulatedTeacher()),
    "development-math": Scenario("omni_math_rule_sample1000.jsonl", 3, SimulatedTeacher(), flags=LIMITED_FLAGS),
    "exact-weak": Scenario("gsm8k_train.jsonl", 0.2, flags=("--rows", "2000")),
    "exact-strong": Scenario("math500.jsonl", 6, flags=("--rows", "1500")),
    "teacher-weak": Scenario("math500.jsonl", 0.7, SimulatedTeacher(mislabel_rate=0.15, wrong_direction_rate=0.1)),
    "teacher-strong": Scenario("amc23.jsonl", 6, SimulatedTeacher(mislabel_rate=0.1, tie_rate=0.15, program_rate=0.5)),
    "teacher-mixed": Scenario("gsm8k_train.jsonl", 3, SimulatedTeacher(mislabel_rate=0.15, tie_rate=0.1)),
    "teacher-tasks": Scenario("olympiadbench.jsonl", 2.5, SimulatedTeacher(mislabel_rate=0.1), task_rate=0.2),
    "slow-mixed": Scenario(
        "gsm8k_test.jsonl",
        1.5,
        SimulatedTeacher(mislabel_rate=0.2, program_rate=0.3),
        flags=("--rows", "1200", "--set", "student.concurrency=32", "--set", "teacher.concurrency=48"),
        latency_s=(1.5, 2.5),
    ),
    "slow-tasks": Scenario(
        "math500.jsonl",
        2,
        SimulatedTeacher(mislabel_rate=0.1, program_rate=0.3),
        task_rate=0.15,
        flags=("--rows", "800", "--set", "student.concurrency=32", "--set", "teacher.concurrency=32"),
        latency_s=(1, 1),
    ),
}


class SimulatedModels(contextlib.ExitStack):
    """The servers for one command. The student reads its answers from the broker of a home under `directory`."""

    def __init__(self, scenario, directory):
        super().__init__()
        self._scenario, self._directory, self._problems = scenario, directory, None
        self._task_model = TaskModel(task=self._write_task)
        self.flags = []
        self.charges = []  # the tokens and the cost of each completion
        student_latency_s, teacher_latency_s = scenario.latency_s
        self._start_server("student", self._respond_as_student, student_latency_s)
        if scenario.teacher:
            self._start_server("teacher", self._respond_as_teacher, teacher_latency_s)

    def _start_server(self, role, respond, latency_s):
        rng, (prompt_price, completion_price) = Random(role), PRICES[role]

        def respond_and_charge(messages, seed, index):
            text = respond(messages, seed, index)
            prompt_tokens = 0 if index else sum(count_tokens(message["content"]) for message in messages)
            completion_tokens = count_tokens(text)
            cost = (prompt_tokens * prompt_price + completion_tokens * completion_price) / 1e6
            self.charges.append((prompt_tokens + completion_tokens, cost))
            return text

        server = SimulatedServer(respond_and_charge, latency=lambda: latency_s * rng.uniform(1 / 3, 5 / 3))
        self.enter_context(server)
        self.flags += [f"--{role}", server.url, "--set", f"{role}.prompt_price={prompt_price}"]
        self.flags += ["--set", f"{role}.completion_price={completion_price}"]

    def _respond_as_student(self, messages, seed, index):
        if messages[-1]["content"] == "Hi":  # the backend's health probe
            return "Hello"
        if self._problems is None:
            (ports_path,) = self._directory.glob("*/kafka/ports")
            driver = self.enter_context(FactoryDriver(self._directory))
            driver.hosts = f"127.0.0.1:{ports_path.read_text().split()[0]}"
            self._problems = driver.read_ranked_problems()
        problem, rng = self._problems.wait_for_problem(messages[-1]["content"]), Random(f"{seed} {index}")
        difficulty = problem.get("difficulty", 2)
        steps = "step " * round(rng.lognormvariate(4, 0.5) * (1 + difficulty) ** 0.5)
        is_correct = rng.random() < 1 / (1 + (difficulty / self._scenario.ability) ** 2)
        return steps + (f"The answer is $\\boxed{{{problem['answer']}}}$." if is_correct else WRONG_RESPONSE)

    def _respond_as_teacher(self, messages, seed, index):
        kind, prompt = get_prompt_kind(messages[0]["content"]), messages[-1]["content"]
        is_task = kind in ("task", "brute_force", "efficient", "review") or (kind == "solve" and "ledger" not in prompt)
        model = self._task_model if is_task else self._scenario.teacher
        thinking = "hmm " * round(THINKING_WORDS * Random(f"{seed} {index}").lognormvariate(0, 0.5))
        return f"<think>{thinking}</think>{model.generate_reply(messages, seed, index)}"

    def _write_task(self, prompt):
        """Decline, or return the same task with other wording and numbers, so that it is no duplicate."""
        rng = Random(prompt)
        if rng.random() >= self._scenario.task_rate:
            return "<program>none</program>"
        words = " ".join("".join(rng.choices("bdgklmnprstaeiou", k=7)).title() for _ in range(8))
        program = PROGRAM.replace("Find the", f"For {words}, find the").replace("200", str(rng.randint(200, 900)))
        return format_task_reply(program)


def measure_command(command, scenario, data_directory):
    """Return the output of `estimate`, or the same totals of `run`, with the command's charges and seconds."""
    with tempfile.TemporaryDirectory() as name:
        directory, started_at = Path(name), time.monotonic()
        with SimulatedModels(scenario, directory) as models:
            arguments = [command, (data_directory / scenario.seed_file).resolve(), *scenario.flags, *models.flags]
            arguments += ["--json"] if command == "estimate" else []
            result = run_funicular(*arguments, cwd=directory, timeout=3600, env=os.environ | {"TMPDIR": name})
            duration_s = time.monotonic() - started_at
        assert result.returncode == 0, result.stderr
        tokens, cost = map(sum, zip(*models.charges, strict=True))
        totals = json.loads(result.stdout) if command == "estimate" else read_totals(FactoryDriver(directory).lake)
        return totals | {"cost": cost, "tokens": tokens, "duration_s": duration_s}


def read_totals(lake):
    statistics = read_statistics(lake, OrderSettings())
    return {
        "rows": statistics.matching,
        "teacher_rows": statistics.engines.get("model", 0),
        "seeds": statistics.seed_count + len(lake.read_arrow("rejects", ["id"], "agent = 'seed'")),
        "tasks": len(lake.read_arrow("tasks", ["problem_id"])),
        "recorded_cost": statistics.cost,
    }


def load_or_measure(command, name, args):
    path = args.out and args.out / f"{name}.{command}.json"
    if path and path.exists():
        return json.loads(path.read_text())
    result = measure_command(command, SCENARIOS[name], args.data_directory)
    if path:
        args.out.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(result))
    return result


def print_comparison(name, estimate, actual):
    print(f"{name}: {actual['tasks']} tasks; the lake has {actual['recorded_cost'] / actual['cost']:.0%} of the cost")
    print(f"  estimate took {estimate['duration_s']:.0f} s, and {estimate['cost'] / actual['cost']:.0%} of the cost")
    for key in ("cost", "tokens", "rows", "teacher_rows", "seeds", "duration_s"):
        value, (expected, low, high) = actual[key], (estimate[bound][key] for bound in ("expected", "low", "high"))
        error = f"{expected / value - 1:+.0%}" if value else ""
        coverage = "" if low <= value <= high else ", outside the interval"
        print(
            f"  {key:<13} actual {value:,.3f}, expected {expected:,.3f} ({low:,.3f} to {high:,.3f}) {error}{coverage}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("scenarios", nargs="*", choices=SCENARIOS)
    parser.add_argument("--out", type=Path)
    args = parser.parse_args()
    for name in args.scenarios or SCENARIOS:
        print_comparison(name, load_or_measure("estimate", name, args), load_or_measure("run", name, args))


if __name__ == "__main__":
    main()
