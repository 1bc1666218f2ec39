"""The parts of the RL benchmark that need no model."""

from xml.etree import ElementTree

from harness.rl.chart import render_svg
from harness.rl.design import COMPARISON_TASKS, TUNING_TASKS, Arm, list_comparison_runs
from harness.rl.digit_tasks import END
from harness.rl.report import group_complete_seeds, render_comparison
from harness.rl.samplers import RlveSampler


def create_curve(final_score):
    totals = {"groups": 10, "unequal_groups": 4}
    return [
        totals | {"rollouts": 1000 * index, "tokens": 9000 * index, "pass_rates": {"sort": [score]}}
        for index, score in enumerate((0.0, final_score))
    ]


def test_no_comparison_task_is_used_for_tuning():
    assert set(COMPARISON_TASKS).isdisjoint(TUNING_TASKS)


def test_report_covers_only_random_seeds_that_every_arm_has_finished():
    runs = list_comparison_runs()[: 2 * len(Arm)]
    curves_by_run = {run: create_curve(8.0 if run.arm == Arm.FEED else 2.0) for run in runs}
    feed_row = render_comparison(group_complete_seeds(curves_by_run, runs[0].max_complexity)).splitlines()[2]
    assert feed_row == "| the feed | 8.00 (8.00) |  | 25% | 25% | 40% | 9,000 |"


def test_rlve_window_stops_at_the_first_failed_complexity():
    sampler = RlveSampler(["sort"], max_complexity=20, random_seed=0)
    for step in range(30):
        problems = sampler.sample_problems(32)
        groups = [[problem.answer + END if problem.complexity < 6 else END] * 8 for problem in problems]
        sampler.grade_groups(problems, groups, step)
    assert {problem.complexity for problem in problems} == {3, 4, 5, 6}


def test_chart_draws_a_higher_score_higher():
    line = ElementTree.fromstring(render_svg("Title", {"feed": [(0, 3.5), (100, 6)]})).find("{*}polyline")
    (first_x, first_y), (last_x, last_y) = (map(int, point.split(",")) for point in line.get("points").split())
    assert first_x < last_x and last_y < first_y
