"""Train a tiny transformer by GRPO on problems from the feed, four controls and two oracles, and compare the curves.

The same command resumes an interrupted benchmark. Start it twice to use two cores.
"""

import argparse
from pathlib import Path

from harness.learning_experiment import run_main
from harness.rl.chart import render_svg
from harness.rl.design import MAX_COMPLEXITIES, list_comparison_runs, list_tuning_runs
from harness.rl.report import ARM_LABELS, average_curves, group_complete_seeds, render_comparison, render_tuning
from harness.rl.runs import execute_runs, load_curve


def report_comparison(directory, curves_by_run):
    """Print a table for each range of complexities, and save its chart in `directory`."""
    for max_complexity in MAX_COMPLEXITIES:
        if curves_by_arm := group_complete_seeds(curves_by_run, max_complexity):
            title = f"Complexities solved per task, of 0 to {max_complexity}"
            mean_curves = {ARM_LABELS[arm]: average_curves(curves, "rollouts") for arm, curves in curves_by_arm.items()}
            (directory / f"curves-{max_complexity}.svg").write_text(render_svg(title, mean_curves))
            print(f"\n{title}\n\n{render_comparison(curves_by_arm)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tune", action="store_true", help="Compare learning rates, on tasks outside the comparison")
    parser.add_argument("--report", action="store_true", help="Only print the results of the finished runs")
    parser.add_argument("--output-directory", type=Path, default=Path(".results/rl"))
    args = parser.parse_args()
    runs = list_tuning_runs() if args.tune else list_comparison_runs()
    directory = args.output_directory.resolve()
    if not args.report:
        execute_runs(directory, runs)
    curves_by_run = {run: curve for run in runs if (curve := load_curve(directory, run))}
    if args.tune:
        print(render_tuning(curves_by_run))
    else:
        report_comparison(directory, curves_by_run)
    last_points = [curve[-1] for curve in curves_by_run.values()]
    cpu_minutes = sum(point["cpu_s"] for point in last_points) / 60
    print(f"\n{len(curves_by_run)} of {len(runs)} runs are finished, after {cpu_minutes:.0f} CPU minutes.")
    print(f"Groups whose rewards differed from an exact match: {sum(p['misgraded_groups'] for p in last_points)}.")


if __name__ == "__main__":
    run_main(main)
