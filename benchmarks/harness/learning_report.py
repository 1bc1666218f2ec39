"""Renders the results of `learning.py` from its finished runs.

An arm is one experimental condition. The first letter of a run's name identifies its arm in `ARM_LABELS`.
"""

from statistics import fmean

import numpy as np

ARM_LABELS = {
    "u": "untrained",
    "a": "(a) the loop",
    "b": "(b) plain GSM8K rows",
    "c": "(c) upward only",
    "d": "(d) routes at random",
}
BOOTSTRAP_SAMPLE_COUNT = 2000


def render_report(experiments_by_run, test_names):
    """Return a Markdown table for each of `test_names`, followed by the progress."""
    finished_runs = [
        run for run, experiment in experiments_by_run.items() if all(map(experiment.load_step, test_names))
    ]
    experiments_by_arm = {
        arm: experiments
        for arm in ARM_LABELS
        if (experiments := [experiments_by_run[run] for run in finished_runs if run[0] == arm])
    }
    tables = [render_table(test_name, experiments_by_arm) for test_name in test_names if experiments_by_arm]
    return "\n\n".join([*tables, describe_progress(experiments_by_run, finished_runs)])


def render_table(test_name, experiments_by_arm):
    """Return the table for one test set. All arms share the resampled problems, so their differences are paired."""
    outcomes_by_arm = {arm: load_outcomes(experiments, test_name) for arm, experiments in experiments_by_arm.items()}
    rng, problem_count = np.random.default_rng(0), next(iter(outcomes_by_arm.values())).shape[1]
    problem_indexes = rng.integers(problem_count, size=(BOOTSTRAP_SAMPLE_COUNT, problem_count))
    rates_by_arm = {
        arm: bootstrap_pass_rates(outcomes, problem_indexes, rng) for arm, outcomes in outcomes_by_arm.items()
    }
    lines = [
        f"| {test_name}, {problem_count} problems | Passed | 95% interval | Per random seed | (a) minus arm |",
        "|---" * 5 + "|",
    ]
    for arm, outcomes in outcomes_by_arm.items():
        low, high = np.percentile(rates_by_arm[arm], [2.5, 97.5])
        run_rates = ", ".join(f"{rate:.1%}" for rate in outcomes.mean(axis=1))
        difference = ""
        if arm != "a" and "a" in rates_by_arm:
            difference = "{:+.1%} to {:+.1%}".format(*np.percentile(rates_by_arm["a"] - rates_by_arm[arm], [2.5, 97.5]))
        cells = ARM_LABELS[arm], f"{outcomes.mean():.1%}", f"{low:.1%} to {high:.1%}", run_rates, difference
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def load_outcomes(experiments, test_name):
    """Return a matrix of 0 and 1, with a row per experiment and a column per problem."""
    results = [experiment.load_step(test_name)["result"] for experiment in experiments]
    return np.array([[result[problem_id] for problem_id in sorted(result)] for result in results])


def bootstrap_pass_rates(outcomes, problem_indexes, rng):
    """Return a pass rate for each row of `problem_indexes`, with the runs also resampled with replacement."""
    run_indexes = rng.integers(len(outcomes), size=(BOOTSTRAP_SAMPLE_COUNT, len(outcomes)))
    return outcomes[run_indexes[:, :, None], problem_indexes[:, None, :]].mean(axis=(1, 2))


def sum_cpu_seconds(experiment):
    """Return the finished steps' CPU time. `batch-N` steps are skipped, because `train-N` includes them."""
    step_names = [path.stem for path in experiment.directory.glob("*.json") if not path.stem.startswith("batch")]
    return sum(experiment.load_step(step_name)["cpu_s"] for step_name in step_names)


def describe_progress(experiments_by_run, finished_runs):
    """Return the CPU time used, and an estimate of the time remaining.

    A pending run is estimated at the mean of its arm's finished runs, or else at the most expensive run so far.
    """
    cpu_s_by_run = {run: sum_cpu_seconds(experiment) for run, experiment in experiments_by_run.items()}
    pending_runs = [run for run in experiments_by_run if run not in finished_runs]
    summary = (
        f"{len(finished_runs)} of {len(experiments_by_run)} runs are finished, "
        f"after {sum(cpu_s_by_run.values()) / 60:.0f} CPU minutes."
    )
    if not pending_runs or not set(finished_runs) - {"untrained"}:
        return summary
    remaining_s = 0
    for run in pending_runs:
        arm_costs = [cpu_s_by_run[finished_run] for finished_run in finished_runs if finished_run[0] == run[0]]
        remaining_s += max(0, fmean(arm_costs or [max(cpu_s_by_run.values())]) - cpu_s_by_run[run])
    return f"{summary} The remaining runs ({', '.join(pending_runs)}) should take about {remaining_s / 60:.0f}."
