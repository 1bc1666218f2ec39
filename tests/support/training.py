"""A home directory whose lake is written directly by tests."""

import json
from datetime import UTC, datetime
from itertools import count
from random import Random

from msgspec.structs import asdict

from funicular.cli.main import main
from funicular.infra.lake import Lake
from funicular.schemas.problem import Pool, Problem, Route
from funicular.schemas.settings import RoleSettings, Settings, TrainingSettings
from funicular.schemas.tables import DiagnosisRow, ProblemRow, ReviewRow, ReviewVerdict
from funicular.schemas.text import compute_hash
from harness.tiny_model import VOCABULARY


def reject_in_review(lake, problem_id):
    """Append a review that rejects `problem_id`, without deleting the problem."""
    review = ReviewRow(id=problem_id, problem_id=problem_id, verdict=ReviewVerdict.REJECT, created_at=datetime.now(UTC))
    lake.append_rows("reviews", [review])


class TrainingHome:
    """A home at `directory`/home with a lake and no broker. Commands run on it in this process."""

    def __init__(self, directory, student_model="some/model"):
        self.directory, self.student_model = directory, student_model
        self.path = str(directory / "home")
        self.lake = Lake(f"{self.path}/lake")
        self.lake.create_tables()
        self._problem_numbers = count()

    def create_settings(self, **training_settings):
        student = RoleSettings(model=self.student_model, max_tokens=12, concurrency=1)
        return Settings(home=self.path, student=student, training=TrainingSettings(**training_settings))

    def create_problem(self, prefix="Count the", difficulty=0.3, **fields):
        """Return a new seed whose statement is `prefix` and random words, and whose answer is 7."""
        words = " ".join(Random(next(self._problem_numbers)).choices(VOCABULARY, k=7))
        fields = {"solution": "The answer is 7."} | fields
        return Problem.create_seed(f"{prefix} {words}?", "7", **fields).with_difficulty(difficulty)

    def add_problems(self, problem_count, pool=Pool.TRAIN, pass_rate=0.0, **fields):
        """Create, store and return `problem_count` seeds."""
        problems = [self.create_problem(**fields) for _ in range(problem_count)]
        self.write_problems(problems, pool, pass_rate)
        return problems

    def write_problems(self, problems, pool=Pool.TRAIN, pass_rate=0.0):
        """Append `problems` and their diagnoses directly to the tables."""
        columns = _build_diagnosis_columns(pass_rate, "base")
        self.lake.append_rows("problems", [ProblemRow(**asdict(problem), **columns) for problem in problems])
        self.write_diagnoses(problems, pool, pass_rate, "base")

    def write_diagnoses(self, problems, pool, pass_rate, checkpoint):
        columns = _build_diagnosis_columns(pass_rate, checkpoint)
        rows = [
            DiagnosisRow(id=compute_hash(problem.id, checkpoint), problem_id=problem.id, pool=pool, **columns)
            for problem in problems
        ]
        self.lake.append_rows("diagnoses", rows)

    def write_seed_file(self, name, *statements):
        path = self.directory / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps({"question": text, "answer": "7"}) + "\n" for text in statements))
        return path

    def run_command(self, *args):
        """Run `funicular` with `args` on this home, and return its exit code."""
        return main([*map(str, args), "--home", self.path])

    def read_ids(self, table_name="problems"):
        return sorted(self.lake.read_arrow(table_name, ["id"])["id"].to_pylist())


def _build_diagnosis_columns(pass_rate, checkpoint):
    route, now = Route.UP if pass_rate > 0.5 else Route.DOWN, datetime.now(UTC)
    return {"route": route, "pass_rate": pass_rate, "attempts": 4, "checkpoint": checkpoint, "created_at": now}
