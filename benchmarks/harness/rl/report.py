"""Renders the finished runs of the RL benchmark as Markdown tables."""

import math
from itertools import pairwise
from statistics import fmean, stdev

from harness.rl.design import UNTUNED_ARMS, Arm, list_arms

ARM_LABELS = {
    Arm.FEED: "the feed",
    Arm.UNIFORM: "uniform",
    Arm.DAPO: "uniform, DAPO's filter",
    Arm.RLVE: "RLVE's rule",
    Arm.RANDOM_ROUTES: "the feed, random routes",
    Arm.COMPLEXITY_ORACLE: "complexity oracle",
    Arm.PROBLEM_ORACLE: "problem oracle",
}
T_QUANTILES = {2: 12.706, 3: 4.303}  # of a 95% interval, by sample size


def compute_score(point):
    """Return the sum of the pass rates over all complexities, as the mean of the tasks."""
    return sum(map(sum, point["pass_rates"].values())) / len(point["pass_rates"])


def average_curves(curves, cost_name):
    """Return the mean cost and score at each point of `curves`. `cost_name` is "rollouts" or "tokens"."""
    return [
        (fmean(point.get(cost_name, 0) for point in points), fmean(map(compute_score, points)))
        for points in zip(*curves, strict=True)
    ]


def find_cost_to_reach(mean_curve, target_score):
    """Return the cost at which `mean_curve`, linearly interpolated, first reaches `target_score`, or None."""
    if mean_curve[0][1] >= target_score:
        return 0
    for (cost, score), (next_cost, next_score) in pairwise(mean_curve):
        if next_score >= target_score:
            return cost + (next_cost - cost) * (target_score - score) / (next_score - score)
    return None


def group_complete_seeds(curves_by_run, max_complexity):
    """Return each arm's curves for one range, of the random seeds for which every arm has finished."""
    curves = {
        (run.arm, run.random_seed): curve
        for run, curve in curves_by_run.items()
        if run.max_complexity == max_complexity
    }
    arms = list_arms(max_complexity)
    random_seeds = sorted({seed for _, seed in curves if all((arm, seed) in curves for arm in arms)})
    return {arm: [curves[arm, seed] for seed in random_seeds] for arm in arms} if random_seeds else {}


def format_row(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def format_table(header, rows):
    return "\n".join([format_row(*header), "|---" * len(header) + "|", *(format_row(*row) for row in rows)])


def format_difference(differences):
    """Return the mean of `differences`, which are paired by random seed, with its 95% interval."""
    if (count := len(differences)) == 1:
        return f"{differences[0]:+.2f}"
    return f"{fmean(differences):+.2f} ± {T_QUANTILES[count] * stdev(differences) / math.sqrt(count):.2f}"


def format_cost_to_reach(curves, uniform_curves, cost_name):
    """Return the cost of reaching uniform sampling's final score, as a share of uniform sampling's total cost."""
    total_cost, target_score = average_curves(uniform_curves, cost_name)[-1]
    cost = find_cost_to_reach(average_curves(curves, cost_name), target_score)
    return "never" if cost is None else f"{cost / total_cost:.0%}"


def render_comparison(curves_by_arm):
    """Return the table for one result of `group_complete_seeds`."""
    scores_by_arm = {arm: [compute_score(curve[-1]) for curve in curves] for arm, curves in curves_by_arm.items()}
    rows = []
    for arm, curves in curves_by_arm.items():
        scores, last_points = scores_by_arm[arm], [curve[-1] for curve in curves]
        differences = [feed - other for feed, other in zip(scores_by_arm[Arm.FEED], scores, strict=True)]
        rows.append(
            (
                ARM_LABELS[arm],
                f"{fmean(scores):.2f} ({', '.join(f'{score:.2f}' for score in scores)})",
                "" if arm == Arm.FEED else format_difference(differences),
                *(format_cost_to_reach(curves, curves_by_arm[Arm.UNIFORM], name) for name in ("rollouts", "tokens")),
                f"{fmean(point['unequal_groups'] / point['groups'] for point in last_points):.0%}",
                f"{fmean(point['tokens'] for point in last_points):,.0f}",
            )
        )
    header = "Arm", "Score (by seed)", "The feed minus arm", "Rollouts to match", "Tokens to match", "Unequal", "Tokens"
    return format_table(header, rows)


def render_tuning(curves_by_run):
    """Return a table of the mean score after the start, by arm and learning rate."""
    scores = {
        (run.arm, run.learning_rate): f"{fmean(map(compute_score, curve[1:])):.2f}"
        for run, curve in curves_by_run.items()
    }
    rates = sorted({rate for _, rate in scores})
    arms = [arm for arm in Arm if arm not in UNTUNED_ARMS]
    rows = [(ARM_LABELS[arm], *(scores.get((arm, rate), "") for rate in rates)) for arm in arms]
    return format_table(("Learning rate", *rates), rows)
