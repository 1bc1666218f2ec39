import json
from contextlib import closing

import pytest

from funicular.cli.doctor.gpus import check_gpus
from funicular.cli.doctor.result import CheckStatus
from funicular.cli.doctor.storage import check_lake
from funicular.cli.main import main
from funicular.infra.kafka.cluster import Cluster
from funicular.infra.lake import Lake
from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.errors import UserError
from funicular.schemas.settings import Settings
from funicular.schemas.settings.pipeline import KafkaSettings
from funicular.schemas.topics import Topic
from support.fake_gpus import install_fake_nvidia_smi


@pytest.fixture
def run_doctor(factory, tmp_path, monkeypatch, capsys):
    def run_doctor(*arguments):
        exit_code = main(["doctor", "--json", *arguments])
        return exit_code, [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    monkeypatch.chdir(factory.directory)
    install_fake_nvidia_smi(tmp_path, monkeypatch, [])
    return run_doctor


def get_messages(results, status):
    return {result["check"].partition(",")[0]: result["message"] for result in results if result["status"] == status}


def test_working_setup_passes_and_nothing_is_created(factory, run_doctor):
    with SimulatedServer() as server:
        exit_code, results = run_doctor("--student", server.url, "--teacher", server.url)
        assert server.sample_count == 1
    assert (exit_code, get_messages(results, "ok").keys()) == (0, {"student", "kafka", "lake"})
    assert not factory.home.exists()
    with closing(Cluster(factory.hosts, KafkaSettings(prefix=factory.prefix))) as cluster:
        assert cluster.create_topics(validate_only=True) == len(Topic)


def test_every_failure_is_reported_with_its_remedy(factory, run_doctor):
    with SimulatedServer(lambda *_: "<think>a</think>5") as working_server, SimulatedServer(key="k") as locked_server:
        exit_code, results = run_doctor(
            *("--student", f"{working_server.url},{locked_server.url}", "--teacher", "vllm:org/large"),
            *("--lake", "funicular.toml/lake", "--set", "kafka.replication=3", "--set", "student.max_tokens=4096"),
        )
    failures = get_messages(results, "failed")
    assert exit_code == 1
    assert "api_key_env" in failures["student"] and "none was detected" in failures["teacher"]
    assert "replication factor" in failures["kafka"] and "--lake" in failures["lake"]
    assert "raise student.max_tokens" in get_messages(results, "warning")["student"]


def test_existing_lake_is_read_without_a_commit(tmp_path):
    lake = Lake(str(tmp_path))
    lake.create_tables()
    paths = set(tmp_path.rglob("*"))
    assert check_lake(Settings(lake=lake.uri)).message.endswith("version 0")
    assert set(tmp_path.rglob("*")) == paths


def test_runtime_that_cannot_use_the_driver_is_reported(tmp_path, monkeypatch):
    install_fake_nvidia_smi(tmp_path, monkeypatch, [81_559], driver_version="550.54.15")
    python = tmp_path / "bin" / "python"
    python.parent.mkdir()
    python.write_text("#!/bin/sh\necho 'RuntimeError: the driver is too old' >&2; exit 1\n")
    python.chmod(0o755)
    with pytest.raises(UserError, match=r"too old.*needs driver 580"):
        check_gpus(Settings(runtime=str(tmp_path)))
    python.write_text("#!/bin/sh\n")
    assert check_gpus(Settings(runtime=str(tmp_path))).status is CheckStatus.OK
