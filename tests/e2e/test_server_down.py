"""How each monitoring interface reports an unavailable model server and a failed run."""

import json
import re
import socket
import urllib.request

import pytest

from funicular.cli.main import main
from harness.dashboard_server import serve_dashboard
from harness.factory import wait_until
from harness.ports import find_free_ports
from support.services import fetch_url

API_KEY = "sk-first-secret"


def read_dashboard_state(url):
    base_url, _, token = url.partition("?token=")
    request = urllib.request.Request(f"{base_url}api/factory", headers={"Authorization": f"Bearer {token}"})
    return json.loads(fetch_url(request)[1])


@pytest.fixture
def check_status(factory, monkeypatch, capsys):
    """Return a function that runs `status --check` in this process, and returns its exit code and output."""
    monkeypatch.chdir(factory.directory)
    return lambda *flags: (main(["status", "--check", "--window", "0.01", *flags]), capsys.readouterr().out)


def test_every_interface_reports_unavailable_server_and_run_failure(factory, check_status, monkeypatch):
    student, port = factory.start_student(lambda problem: 0.5, latency=lambda: 0.2, key=API_KEY), find_free_ports(1)[0]
    monkeypatch.setenv("STUDENT_KEY", API_KEY)
    monkeypatch.setenv("FUNICULAR_MONITORING_SERVER_DOWN_S", "0.5")
    settings = ("student.api_key_env=STUDENT_KEY", "student.concurrency=2", f"monitoring.port={port}")
    factory.lake.create_tables()
    run = factory.start_command("run", "--student", student.url, *(f"--set={setting}" for setting in settings))
    dashboard_url = factory.enter_context(serve_dashboard(cwd=factory.directory))
    readiness_url, metrics_url = (f"http://127.0.0.1:{port}/{path}" for path in ("readyz", "metrics"))
    wait_until(lambda: student.sample_count and fetch_url(readiness_url)[0] == 200)

    student.stop_listening()
    expected = f"A model server (student) is down, which blocks solve: {student.url} cannot be reached"
    wait_until(lambda: check_status()[0] == 1, timeout=60)
    assert check_status()[1].startswith(f"Stalled: waiting for a model server. {expected}")
    status_code, body = fetch_url(readiness_url)
    assert status_code == 503 and expected in body
    labels = rf'error="[^"]+cannot be reached[^"]+",role="student",server="{student.url}",stage="solve"'
    assert re.search(rf"^funicular_model_server_up{{{labels}}} 0", fetch_url(metrics_url)[1], re.MULTILINE)
    wait_until(lambda: expected in read_dashboard_state(dashboard_url)["alert"], timeout=30)

    student.start_listening()
    wait_until(lambda: check_status()[0] == 0, timeout=60)
    assert fetch_url(readiness_url) == (200, "ready\n")
    assert 'funicular_model_server_up{error="",role="student"' in fetch_url(metrics_url)[1]

    student.key = "sk-second-secret"  # its 401 response quotes the key that it was sent
    assert run.wait(60) == 2
    exit_code, output = check_status()
    assert exit_code == 3 and re.search(rf"^Stopped.* A run failed at .*{student.url} returned 401", output)
    alert = read_dashboard_state(dashboard_url)["alert"]
    assert f"{student.url} returned 401" in alert
    assert API_KEY not in output + alert + factory.log_path.read_text()


def test_status_reports_why_run_failed_to_start(factory, check_status):
    with socket.socket() as reserved_socket:
        reserved_socket.bind(("127.0.0.1", 0))  # not listening, so connections are refused
        url = f"http://127.0.0.1:{reserved_socket.getsockname()[1]}/v1"
        factory.run_command("run", "--student", url, expected_exit_code=2)
    assert f"student: {url} cannot be reached" in json.loads(check_status("--json")[1])["failure"]["error"]
