"""Precedence of the settings sources, and the settings that a run saves."""

from argparse import ArgumentParser

import pytest

from funicular.cli.commands import run
from funicular.cli.config.loading import load_settings
from funicular.cli.config.prices import check_prices
from funicular.cli.config.saved_settings import save_settings
from funicular.cli.main import main
from funicular.schemas.errors import UserError
from funicular.schemas.settings.pipeline import OrderSettings

TEACHER_FLAGS = ("--teacher", "http://127.0.0.1:1/v1")
PRICE_FLAGS = ("--set", "teacher.prompt_price=0.5", "--set", "teacher.completion_price=2")


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def first_run_settings(working_directory):
    """The saved settings of a run with token and cost limits, prices and `[order]` filters."""
    (working_directory / ".funicular").mkdir()
    order_flags = ("--min-level", "5", "--subject", "geometry,algebra", "--max-pass-rate", "0.6")
    settings = load_run_settings(*TEACHER_FLAGS, *PRICE_FLAGS, "--max-cost", "20", "--max-tokens", "900", *order_flags)
    save_settings(settings, include_run_settings=True)
    return settings


def load_run_settings(*flags):
    parser = ArgumentParser()
    run.add_arguments(parser)
    return load_settings(parser.parse_args(flags))


def test_precedence_is_flags_then_environment_then_file_then_saved_settings(working_directory, monkeypatch):
    (working_directory / ".funicular").mkdir()
    save_settings(load_run_settings("--student", "saved", "--rows", "5"), include_run_settings=True)
    settings = load_run_settings()
    assert (settings.student.model, settings.rows) == ("saved", None)

    (working_directory / "funicular.toml").write_text('student = "file"\n[order]\nsubjects = ["algebra"]')
    assert load_run_settings().student.model == "file"

    monkeypatch.setenv("FUNICULAR_STUDENT", "variable")
    monkeypatch.setenv("FUNICULAR_SOLVE_LEAD", "3")
    settings = load_run_settings()
    assert (settings.student.model, settings.solve.lead) == ("variable", 3)

    settings = load_run_settings("--student", "flag", "--subject", "geometry,algebra", "--set", "solve.lead=4")
    assert (settings.student.model, settings.order.subjects, settings.solve.lead) == (
        "flag",
        ("geometry", "algebra"),
        4,
    )


def test_resumed_run_restores_limits_prices_and_order_filters(first_run_settings):
    assert load_run_settings() == load_run_settings(*TEACHER_FLAGS) == first_run_settings
    save_settings(load_run_settings("--max-cost", "none"), include_run_settings=False)  # as `ingest` does
    assert load_run_settings() == first_run_settings


def test_none_resets_saved_setting_for_later_runs(first_run_settings):
    flags = ("--max-cost", "none", "--min-level", "none", "--subject", "none", "--set", "teacher.prompt_price=none")
    save_settings(load_run_settings(*flags), include_run_settings=True)
    settings = load_run_settings()
    assert (settings.max_cost, settings.max_tokens, settings.teacher.prompt_price) == (None, 900, None)
    assert settings.order == OrderSettings(max_pass_rate=0.6)


def test_changed_model_does_not_inherit_saved_prices(first_run_settings, capsys):
    assert main(["run", "--teacher", "http://127.0.0.1:2/v1"]) == 2
    assert "teacher.prompt_price, teacher.completion_price" in capsys.readouterr().err


def test_conflict_with_saved_order_filter_reports_saved_values(first_run_settings, capsys):
    assert main(["run", "--max-level", "2"]) == 2
    assert "order.min_level=5 order.subjects=geometry,algebra" in capsys.readouterr().err


def test_max_cost_accepts_zero_prices_and_local_model_without_prices():
    judge_flags = ("--judge", "http://127.0.0.1:2/v1", "--set=judge.prompt_price=0", "--set=judge.completion_price=0")
    check_prices(load_run_settings("--max-cost", "5", *TEACHER_FLAGS, *PRICE_FLAGS, *judge_flags))
    with pytest.raises(UserError, match=r"each of judge\.completion_price\. "):
        check_prices(load_run_settings("--max-cost", "5", *TEACHER_FLAGS, *PRICE_FLAGS, *judge_flags[:-1]))


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        (["run", "--rows", "0"], "rows"),
        (["run", "--rows", "many"], "'many'"),
        (["run", "--subject", "topology"], "number_theory"),
        (["run", "--set", "solve.leed=3"], "solve.lead"),
        (["run", "--min-level", "6", "--max-level", "2"], "min_level is above max_level"),
        (["run", "--stages", "solve,polish"], "'polish'"),
        (["run", "--stages", ","], "--stages names ''"),
        (["run", "--engine", "model"], "--teacher"),
        (["run", "--max-cost", "5"], "student.prompt_price"),
        (["run", "--max-cost", "5", *TEACHER_FLAGS, *PRICE_FLAGS[:2]], "each of teacher.completion_price."),
        (
            ["run", "--max-cost", "5", *TEACHER_FLAGS, *PRICE_FLAGS, "--student", TEACHER_FLAGS[1]],
            "student.prompt_price",
        ),
        (["run", "missing.jsonl"], "missing.jsonl"),
        (["preview", "polish", "seeds.jsonl"], "diversify"),
        (["estimate"], "no limit"),
        (["estimate", "--rows", "9", "--sample-rows", "0"], "--sample-rows"),
        (["estimate", "--rows", "9", "--student", "trainer"], "--student"),
        (["estimate", "--rows", "9", "missing.jsonl"], "missing.jsonl"),
        (["status", "--home", "elsewhere"], "elsewhere"),
    ],
)
def test_invalid_arguments_exit_2_with_one_line_and_create_no_files(
    working_directory, capsys, arguments, expected_text
):
    assert main(arguments) == 2
    stdout, stderr = capsys.readouterr()
    assert not stdout
    assert expected_text in stderr
    assert len(stderr.splitlines()) == 1
    assert not list(working_directory.iterdir())
