"""The parts of the learning benchmarks that need no model."""

import pytest

from funicular.schemas.errors import UserError
from harness.learning_experiment import Experiment
from harness.learning_report import render_report
from support.rows import create_seed


def initialize_experiment(directory, batch_size=8):
    experiment = Experiment(directory, {"training": {"rows": batch_size}})
    experiment.initialize_home([create_seed(1)], [create_seed(2)])
    return experiment


def test_resumed_experiment_repeats_only_unfinished_step(tmp_path):
    experiment = initialize_experiment(tmp_path)
    experiment.run_step("first", int, "1")
    with pytest.raises(ValueError):
        experiment.run_step("second", int, "not a number")

    resumed_experiment = initialize_experiment(tmp_path)
    assert (resumed_experiment.run_step("first", int, "10"), resumed_experiment.run_step("second", int, "2")) == (1, 2)
    assert [statement for statement, _ in resumed_experiment.lake.read_holdouts()] == [create_seed(2).statement]
    with pytest.raises(UserError, match="other settings"):
        initialize_experiment(tmp_path, batch_size=9)


def test_report_covers_finished_runs_with_paired_differences(tmp_path):
    experiments = {run: initialize_experiment(tmp_path / run) for run in ("a1", "a2", "b1", "c1")}
    for run, pass_count in {"a1": 50, "a2": 50, "b1": 40}.items():
        experiments[run].run_step("Test", dict, {f"{index:03}": int(index < pass_count) for index in range(100)})
    report = render_report(experiments, ["Test"])
    loop_cells, control_cells = ([cell.strip() for cell in line.split("|")] for line in report.splitlines()[2:4])
    assert (loop_cells[2], loop_cells[4], control_cells[2]) == ("50.0%", "50.0%, 50.0%", "40.0%")
    lower_bound, upper_bound = (float(bound.strip("% ")) for bound in control_cells[5].split("to"))
    assert 3 < lower_bound < 10 < upper_bound < 18  # an unpaired interval would include zero
    assert "(c)" not in report and "The remaining runs (c1)" in report
