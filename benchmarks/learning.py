"""Trains one student on the loop's rows and on three equally large controls, and scores it on ASDiv and GSM8K.

Rerun the same command to resume. The report covers the finished runs.
"""

import argparse
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from random import Random

from funicular.cli.seed_files import SeedFiles
from funicular.schemas.checkpoints import CheckpointRow
from funicular.schemas.errors import UserError
from funicular.schemas.settings import DEFAULT_STUDENT, SeedSettings
from funicular.schemas.text import derive_random_seed
from funicular.training.pools import read_pools, sample_batch
from funicular.training.registry import get_active_checkpoint, record_checkpoint
from funicular.training.student import fit_student
from funicular.training.validation_pool import remove_from_validation
from harness.learning_experiment import Experiment, resolve_student_spec, run_main
from harness.learning_report import render_report

# An arm is one experimental condition. Arm b trains on plain GSM8K rows, so it runs no factory and has no routing.
ROUTING_BY_ARM = {"a": "diagnosed", "c": "up", "d": "random"}
# A run's name is its arm and its random seed. The most informative runs are first.
RUNS = ("untrained", "a1", "b1", "c1", "d1", "a2", "b2", "a3", "b3")
TEST_SETS = {"ASDiv": ("asdiv.jsonl", 400), "GSM8K": ("gsm8k_test.jsonl", 200)}  # file name and sample size


def read_problems(path):
    """Return the distinct problems sorted by id. Ids are hashes, so any prefix is a fixed random sample."""
    problems_by_id = {problem.id: problem for problem in SeedFiles([str(path)], SeedSettings())}
    return [problems_by_id[problem_id] for problem_id in sorted(problems_by_id)]


def create_experiment(run, args):
    random_seed = 0 if run == "untrained" else int(run[1])
    settings = {
        "student": {"model": args.student},
        # With the default `max_failures`, no failed problem would reach the train pool within four rounds.
        "solve": {"max_failures": 0},
        # A weak student spends most of its tokens on seeds, so their share is lower than the default.
        "steer": {"routing": ROUTING_BY_ARM.get(run[0], "diagnosed"), "seed_share": 0.2},
        # Every checkpoint is promoted, so that all arms train on the same number of rows. No family is held out.
        "training": {"rows": args.rows, "step_rows": 8, "seed": random_seed, "held_out_share": 0.0},
    }
    return Experiment(args.output_directory / run, settings)


def select_generated_ids(experiment, round_number):
    """Sample generated rows as `funicular train student` would, and fill the rest of the batch by teaching value."""
    lake, training = experiment.lake, experiment.settings.training
    training_counts = Counter()
    for earlier_round in range(1, round_number):
        training_counts.update(experiment.load_step(f"batch-{earlier_round}")["result"])
    pools = read_pools(lake, experiment.settings, lake.get_version("problems"))
    rows = [row for row in pools.rows if row.problem.depth]
    sampled_rows = sample_batch(pools, rows, training, training_counts, derive_random_seed(training.seed, round_number))
    rows.sort(
        key=lambda row: (training_counts[row.problem.id], -pools.curriculum.compute_value(row.problem, row.diagnosis))
    )
    problem_ids = list(dict.fromkeys(row.problem.id for row in sampled_rows + rows))[: training.rows]
    remove_from_validation(lake, problem_ids)
    return problem_ids


def train_on_generated_rows(experiment, round_number):
    problem_ids = experiment.run_step(f"batch-{round_number}", select_generated_ids, experiment, round_number)
    problems_by_id = experiment.lake.read_problems(problem_ids)
    train_checkpoint(experiment, round_number, [problems_by_id[problem_id] for problem_id in problem_ids])


def train_checkpoint(experiment, round_number, problems):
    """Train the active student on `problems`, and promote the result without scoring it."""
    settings, parent = experiment.settings, get_active_checkpoint(experiment.lake, "student")
    if len(problems) != settings.training.rows:
        raise UserError(f"{experiment.directory} has only {len(problems)} rows for round {round_number}; lower --rows")
    base_model, checkpoint_id = settings.student.model, f"student-{round_number}"
    weights = parent.path if parent else base_model
    output_directory, _ = fit_student(settings, weights, problems, experiment.directory / checkpoint_id)
    checkpoint = CheckpointRow(
        id=checkpoint_id,
        kind="student",
        path=str(output_directory),
        promoted=True,
        round=round_number,
        base=base_model,
        rows=len(problems),
        created_at=datetime.now(UTC),
    )
    record_checkpoint(experiment.lake, checkpoint)


def run_experiment(run, args, gsm8k_problems, test_sets):
    experiment = create_experiment(run, args)
    # Arm b's first rows are the seeds of the other arms with the same random seed.
    shuffled_problems = Random(experiment.settings.training.seed).sample(gsm8k_problems, len(gsm8k_problems))
    test_problems = [problem for problems in test_sets.values() for problem in problems]
    experiment.initialize_home(shuffled_problems[: args.seeds], test_problems, args.rounds)
    for round_number in range(1, args.rounds + 1):
        if run[0] in ROUTING_BY_ARM:
            experiment.run_generation_step(round_number, args.rows)
            experiment.run_training_step(round_number, train_on_generated_rows, experiment, round_number)
        elif run != "untrained":
            problems = shuffled_problems[(round_number - 1) * args.rows : round_number * args.rows]
            experiment.run_training_step(round_number, train_checkpoint, experiment, round_number, problems)
    for test_name, problems in test_sets.items():
        experiment.run_scoring_step(test_name, problems)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="A directory with gsm8k_train.jsonl, gsm8k_test.jsonl and asdiv.jsonl")
    parser.add_argument("--runs", nargs="*", choices=RUNS, default=RUNS, help="With no value, only print the report")
    parser.add_argument("--folder", dest="output_directory", type=Path, default=Path(".results/learning"))
    parser.add_argument("--student", type=resolve_student_spec, default=DEFAULT_STUDENT)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--rows", type=int, default=160, help="Rows generated and trained on per round")
    parser.add_argument("--seeds", type=int, default=200, help="GSM8K problems used as a factory's seeds")
    parser.add_argument("--limit", type=int, help="Maximum problems scored per test set, for a trial run")
    args = parser.parse_args()
    if min(args.rounds, args.rows, args.seeds, 1 if args.limit is None else args.limit) < 1:
        parser.error("--rounds, --rows, --seeds and --limit must be at least 1")

    gsm8k_problems = [problem for problem in read_problems(args.data / "gsm8k_train.jsonl") if problem.solution]
    test_sets = {
        test_name: read_problems(args.data / file_name)[:sample_size][: args.limit]
        for test_name, (file_name, sample_size) in TEST_SETS.items()
    }
    try:
        for run in args.runs:
            run_experiment(run, args, gsm8k_problems, test_sets)
    finally:
        print(render_report({run: create_experiment(run, args) for run in RUNS}, list(TEST_SETS)))


if __name__ == "__main__":
    run_main(main)
