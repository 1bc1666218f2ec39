"""Simulates which problems an export keeps between pass rates of 0.2 and 0.8, for each way of sampling."""

from random import Random
from statistics import fmean

from funicular.processors.solver import count_required_samples
from funicular.schemas.outcomes import Verdict
from funicular.schemas.settings.pipeline import SolveSettings

PROBLEM_COUNT = 20_000
TRUE_RATES = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)
DEFAULT_SOLVE_SETTINGS = SolveSettings()


def sample_verdicts(true_rate, settings, rng):
    verdicts = []
    while sample_count := count_required_samples(verdicts, settings):
        verdicts += [Verdict.CORRECT if rng.random() < true_rate else Verdict.WRONG for _ in range(sample_count)]
    return verdicts


def is_problem_exported(true_rate, min_attempts, should_measure, rng):
    """Simulate a default run, then `run --measure` if `should_measure`, then the export."""
    verdicts = sample_verdicts(true_rate, DEFAULT_SOLVE_SETTINGS, rng)
    if should_measure and len(verdicts) < min_attempts:
        verdicts = sample_verdicts(true_rate, SolveSettings(attempts=min_attempts), rng)
    return len(verdicts) >= min_attempts and 0.2 <= verdicts.count(Verdict.CORRECT) / len(verdicts) <= 0.8


def main():
    rng = Random(0)
    print("| True pass rate |", " | ".join(map(str, TRUE_RATES)), "|\n" + "|---" * (1 + len(TRUE_RATES)) + "|")
    for name, min_attempts, should_measure in [
        ("Early-stopped rates, which the export refuses", 1, False),
        ("`--measured-only`, with no `--measure`", 8, False),
        ("After `--measure --attempts 8`", 8, True),
        ("After `--measure`", 16, True),
        ("After `--measure --attempts 32`", 32, True),
    ]:
        shares = (
            fmean(is_problem_exported(rate, min_attempts, should_measure, rng) for _ in range(PROBLEM_COUNT))
            for rate in TRUE_RATES
        )
        print(f"| {name} |", " | ".join(f"{share:.0%}" for share in shares), "|")


if __name__ == "__main__":
    main()
