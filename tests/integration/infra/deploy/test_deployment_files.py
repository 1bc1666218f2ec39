"""The files under infra/deploy, checked by their own tools. No container is built or run."""

import argparse
import json
import subprocess
from pathlib import Path

from funicular.cli import pipeline_run
from funicular.cli.commands import run, train
from funicular.cli.config.loading import load_settings
from funicular.schemas.settings.fields import get_setting_fields
from funicular.streams.topology import STAGES
from support.services import require_program

DEPLOY_DIRECTORY = Path(__file__).parents[4] / "infra" / "deploy"


def run_tool(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@require_program("promtool", "Debian's prometheus")
def test_prometheus_config_is_valid_and_alert_rule_tests_pass():
    run_tool("promtool", "check", "config", DEPLOY_DIRECTORY / "prometheus" / "prometheus.yml")
    run_tool("promtool", "test", "rules", Path(__file__).with_name("alerts.test.yml"))


@require_program("docker-compose", "conda-forge's docker-compose")
def test_compose_file_is_valid_and_runs_every_stage_once(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    config = run_tool("docker-compose", "--file", DEPLOY_DIRECTORY / "compose.yaml", "config", "--format", "json")
    valid_variables = {"FUNICULAR_" + name.replace(".", "_").upper() for name in get_setting_fields()}
    stages = []
    for service in json.loads(config)["services"].values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
        assert all(Path(volume["source"]).exists() for volume in service["volumes"] if volume["type"] == "bind")
        if service["image"].startswith("funicular"):
            assert {name for name in service["environment"] if name.startswith("FUNICULAR_")} <= valid_variables
            for name, value in service["environment"].items():
                monkeypatch.setenv(name, value)
            command, *arguments = (word for word in service["command"] if word != "--log-json")
            parser = argparse.ArgumentParser()
            {"run": run, "train": train}[command].add_arguments(parser)
            settings = load_settings(args := parser.parse_args(arguments))
            stages += pipeline_run.select_stages(settings, args.stages) if command == "run" else []
    assert sorted(stage.name for stage in stages) == sorted(stage.name for stage in STAGES if stage.name != "feed")


@require_program("docker-compose", "conda-forge's docker-compose")
def test_compose_sets_a_reasoning_parser_only_for_its_default_models(monkeypatch):
    monkeypatch.setenv("TEACHER", "org/large")
    monkeypatch.setenv("TEACHER_ARGS", "--seed 1")
    config = run_tool("docker-compose", "--file", DEPLOY_DIRECTORY / "compose.yaml", "config", "--format", "json")
    services = json.loads(config)["services"]
    assert services["teacher"]["command"] == [
        "org/large",
        "--tensor-parallel-size=2",
        "--max-model-len=auto",
        "--seed",
        "1",
    ]
    assert services["student"]["command"][:2] == ["Qwen/Qwen3-1.7B", "--reasoning-parser=qwen3"]
