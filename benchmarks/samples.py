"""Compare the sample count and routing accuracy of early stopping with those of a fixed eight samples."""

import argparse
import asyncio
from random import Random
from statistics import fmean

from funicular.cli.seed_files import SeedFiles
from funicular.processors import solver
from funicular.processors.exact.word_problems import WordProblemEngine
from funicular.schemas.outcomes import Verdict
from funicular.schemas.problem import Agent
from funicular.schemas.settings import RoleSettings, Settings
from funicular.training.evaluation import evaluate

FIXED_SAMPLE_COUNT = 8
REFERENCE_SAMPLE_COUNT = 17  # additional samples of a real model, whose majority defines the expected route


def simulate_trials(trial_count):
    """Yield the verdicts of each simulated problem, and whether its true pass rate is above 0.5 (the route `up`)."""
    rng = Random(0)
    for _ in range(trial_count):
        pass_rate = rng.betavariate(0.5, 0.5)
        verdicts = [Verdict.CORRECT if rng.random() < pass_rate else Verdict.WRONG for _ in range(FIXED_SAMPLE_COUNT)]
        yield verdicts, pass_rate > 0.5


def run_model_trials(student, problem_count):
    """Yield trials of `student` on one-step word problems, on which a small model has intermediate pass rates."""
    rng = Random(0)
    seeds = [
        WordProblemEngine().read_seed(seed) for seed in SeedFiles.from_starter_set() if seed.source.startswith("word")
    ]
    parents = seeds * (1 + problem_count // 20)
    children = (WordProblemEngine().rewrite_problem(Agent.REDUCE, parent, rng, difficulty=0.1) for parent in parents)
    problems = list({child.id: child for child in children if child}.values())[:problem_count]
    settings = Settings(student=RoleSettings(model=student))
    for result in asyncio.run(evaluate(settings, problems, None, FIXED_SAMPLE_COUNT + REFERENCE_SAMPLE_COUNT)):
        verdicts = [attempt.verdict for attempt in result.attempts]
        yield verdicts[:FIXED_SAMPLE_COUNT], is_routed_up(verdicts[FIXED_SAMPLE_COUNT:])


def is_routed_up(verdicts):
    return verdicts.count(Verdict.CORRECT) > verdicts.count(Verdict.WRONG)


def print_results(student, trials):
    settings, outcomes = Settings().solve, []
    for verdicts, expected_up in trials:
        sample_count = 0
        while additional_count := solver.count_required_samples(verdicts[:sample_count], settings):
            sample_count += additional_count
        is_early_correct = is_routed_up(verdicts[:sample_count]) == expected_up
        outcomes.append((sample_count, is_early_correct, is_routed_up(verdicts) == expected_up, expected_up))
    mean_samples, early_accuracy, fixed_accuracy, up_rate = map(fmean, zip(*outcomes, strict=True))
    accuracy_cells = f"{early_accuracy:.1%} | {fixed_accuracy:.1%}"
    print(f"| {student} | {len(outcomes):,} | {up_rate:.0%} | {mean_samples:.2f} | {accuracy_cells} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--student", default=Settings().student.model)
    parser.add_argument("--problems", type=int, default=100, help="Problems for the real student; 0 skips it")
    args = parser.parse_args()
    print("| Student | Problems | Expected up | Samples | Accuracy | Accuracy with eight |\n" + "|---" * 6 + "|")
    print_results("simulated, Beta(0.5, 0.5)", simulate_trials(100_000))
    if args.problems:
        print_results(args.student, run_model_trials(args.student, args.problems))


if __name__ == "__main__":
    main()
