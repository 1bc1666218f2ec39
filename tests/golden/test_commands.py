"""The help text of every command, and the settings file that `funicular init` writes."""

import pytest

from funicular.cli.main import COMMANDS
from harness.factory import run_funicular


@pytest.mark.parametrize("command", ["funicular", *COMMANDS])
def test_help_text_is_unchanged(command, tmp_path, monkeypatch, assert_matches_golden):
    monkeypatch.setenv("COLUMNS", "120")
    arguments = [command] if command in COMMANDS else []
    assert_matches_golden(f"help/{command}.txt", run_funicular(*arguments, "--help", cwd=tmp_path).stdout)


def test_generated_settings_file_is_unchanged(tmp_path, assert_matches_golden):
    run_funicular("init", cwd=tmp_path, check=True)
    assert_matches_golden("funicular.toml", (tmp_path / "funicular.toml").read_text())
