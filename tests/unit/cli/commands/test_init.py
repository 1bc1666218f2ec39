import tomllib
from argparse import Namespace

import pytest

from funicular.cli.config.loading import load_settings
from funicular.cli.main import main
from funicular.schemas.settings import Settings


@pytest.fixture(autouse=True)
def settings_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "funicular.toml"


def uncomment_default(line):
    is_default_value = line.startswith("# ") and " = " in line and "  #" not in line
    return line.removeprefix("# ") if is_default_value else line


def test_commented_values_equal_the_defaults(settings_path):
    assert main(["init"]) == 0
    assert load_settings(Namespace()) == Settings()
    settings_path.write_text("\n".join(map(uncomment_default, settings_path.read_text().splitlines())))
    assert tomllib.loads(settings_path.read_text())["solve"]["lead"] == 2
    assert load_settings(Namespace()) == Settings()


def test_existing_file_is_not_overwritten(settings_path, capsys):
    settings_path.write_text("rows = 5")
    assert main(["init"]) == 2
    assert "funicular.toml" in capsys.readouterr().err
    assert settings_path.read_text() == "rows = 5"
