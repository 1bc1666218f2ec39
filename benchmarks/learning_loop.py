"""Train a tiny transformer by GRPO through the feed, and by uniform sampling, and draw both learning curves."""

import argparse
from pathlib import Path

from harness.learning_experiment import run_main
from harness.rl.chart import render_bars, render_svg
from harness.rl.design import COMPARISON_TASKS, LEARNING_RATES, MAX_COMPLEXITIES, Arm, Run
from harness.rl.report import ARM_LABELS, average_curves
from harness.rl.runs import execute_runs, load_curve

POINT_COUNT = 6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=60, help="GRPO steps, of 32 groups of 8 rollouts")
    parser.add_argument("--output-directory", "--folder", type=Path, default=Path(".results/loop"))
    args = parser.parse_args()
    if args.steps < POINT_COUNT:
        parser.error(f"--steps must be at least {POINT_COUNT}")

    directory = args.output_directory.resolve()
    test_batches = tuple(args.steps * index // POINT_COUNT for index in range(1, POINT_COUNT + 1))
    runs = [
        Run(arm, COMPARISON_TASKS, max(MAX_COMPLEXITIES), 0, LEARNING_RATES[arm], test_batches)
        for arm in (Arm.FEED, Arm.UNIFORM)
    ]
    execute_runs(directory, runs)
    curves = {ARM_LABELS[run.arm]: average_curves([load_curve(directory, run)], "rollouts") for run in runs}
    title = "Complexities solved per task, on fresh problems"
    (svg_path := directory / "curve.svg").write_text(render_svg(title, curves))
    print(f"\n{title}\n{render_bars(curves)}\n{svg_path}")


if __name__ == "__main__":
    run_main(main)
