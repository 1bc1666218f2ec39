"""A resumable sequence of generation, training and scoring steps, for `learning.py`."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import msgspec

from funicular.infra.files import write_atomically
from funicular.infra.lake import Lake
from funicular.infra.lake.queries.training import list_checkpoints
from funicular.schemas.errors import UserError
from funicular.schemas.outcomes import Verdict
from funicular.schemas.settings import Settings
from funicular.schemas.text import compute_hash
from funicular.training.evaluation import evaluate
from funicular.training.registry import get_active_checkpoint
from harness.cpu_time import get_cpu_seconds
from harness.factory import FUNICULAR_EXECUTABLE


class Experiment:
    """One student in one factory. Each finished step is saved in `directory`, so an interrupted run can resume.

    `settings_by_section` has the structure of funicular.toml.
    """

    def __init__(self, directory, settings_by_section):
        self.directory = Path(directory).resolve()
        self.settings = msgspec.convert({"home": str(self.directory / "home")} | settings_by_section, Settings)
        self.lake = Lake(self.settings.lake_uri)
        self._setting_flags = [
            f"--set={section}.{name}={value}"
            for section, values in settings_by_section.items()
            for name, value in values.items()
        ]

    def initialize_home(self, seeds, held_out_problems, *extra_parameters):
        """Write the seed file and the holdouts. Raise UserError if the directory was initialized with other inputs."""
        self.directory.mkdir(parents=True, exist_ok=True)
        data_hash = compute_hash(*(problem.id for problem in (*seeds, *held_out_problems)))
        inputs = [*self._setting_flags, data_hash, *extra_parameters]
        if self.run_step("begin", lambda: inputs) != inputs:
            raise UserError(f"{self.directory} was initialized with other settings or data; use another --folder")
        rows = ({"problem": seed.statement, "answer": seed.answer, "solution": seed.solution} for seed in seeds)
        with write_atomically(self.directory / "seeds.jsonl") as file:
            file.write(msgspec.json.Encoder().encode_lines(rows))
        self.lake.create_tables()
        self.lake.add_holdouts(held_out_problems)

    def load_step(self, step_name):
        """Return a finished step's record, with the keys `result` and `cpu_s`, or None."""
        path = self.directory / f"{step_name}.json"
        return json.loads(path.read_text()) if path.exists() else None

    def run_step(self, step_name, function, *args):
        """Return the saved result of `step_name`. If there is none, call `function(*args)` and save its result."""
        if self.load_step(step_name) is None:
            print(f"{self.directory.name}: {step_name}", file=sys.stderr)
            start_cpu_s = get_cpu_seconds()
            record = {"result": function(*args), "cpu_s": round(get_cpu_seconds() - start_cpu_s, 1)}
            with write_atomically(self.directory / f"{step_name}.json") as file:
                file.write(json.dumps(record).encode())
        return self.load_step(step_name)["result"]

    def run_generation_step(self, round_number, row_count):
        """Run the factory until it has generated `row_count` more rows."""

        def generate_rows(total_row_count):
            self.run_command("run", "seeds.jsonl", "--rows", total_row_count)
            return len(self.lake.read_arrow("problems", ["id"], "depth > 0"))

        # A run also commits the rows in flight when it reaches --rows, and they must not count toward the next round.
        previous_total = self.load_step(f"generate-{round_number - 1}")["result"] if round_number > 1 else 0
        self.run_step(f"generate-{round_number}", generate_rows, previous_total + row_count)

    def run_training_step(self, round_number, train_function, *args):
        """Call `train_function(*args)`, which must record a student checkpoint for `round_number`."""

        def train_unless_recorded():
            # An earlier run may have been killed after recording the checkpoint but before saving the step.
            if all(checkpoint.round != round_number for checkpoint in list_checkpoints(self.lake, "student")):
                train_function(*args)

        self.run_step(f"train-{round_number}", train_unless_recorded)

    def run_scoring_step(self, step_name, problems):
        """Return, by problem id, 1 if the active student passes one greedy attempt and otherwise 0."""

        def evaluate_student():
            results = asyncio.run(evaluate(self.settings, problems, get_active_checkpoint(self.lake, "student")))
            return {result.problem.id: result.count_attempts(Verdict.CORRECT) for result in results}

        return self.run_step(step_name, evaluate_student)

    def run_command(self, *args):
        """Run `funicular` with `args` and this experiment's settings, ignoring any FUNICULAR_ variables."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("FUNICULAR_")}
        command = [FUNICULAR_EXECUTABLE, *map(str, args), *self._setting_flags, "--home", self.settings.home]
        if subprocess.run(command, cwd=self.directory, env=environment, stdout=subprocess.DEVNULL).returncode:
            raise UserError(f"`funicular {args[0]}` failed in {self.directory}; rerun the benchmark to resume")


def resolve_student_spec(spec):
    """Make `spec` absolute if it is a directory, because an experiment runs commands in its own directory."""
    return os.path.abspath(spec) if os.path.isdir(spec) else spec


def run_main(main):
    """Call `main`, and exit with a one-line message on UserError or Ctrl-C."""
    try:
        main()
    except UserError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted. Rerun the same command to resume.")
