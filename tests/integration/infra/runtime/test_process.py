"""Function calls in a child process, with the test's own environment as the runtime."""

import os
import signal
import subprocess
import sys
from importlib.util import find_spec

import pytest

from funicular.infra.runtime.environment import MODELS_ENVIRONMENT
from funicular.infra.runtime.process import RuntimeProcess
from funicular.schemas.errors import ServiceUnavailableError, UserError
from harness.factory import wait_until
from support.models import is_process_alive

PARENT_SCRIPT = """
import sys
from funicular.infra.runtime.environment import MODELS_ENVIRONMENT
from funicular.infra.runtime.process import RuntimeProcess
child = RuntimeProcess(MODELS_ENVIRONMENT, sys.prefix)
print(child.call_function("os:getpid"), flush=True)
child.call_function("time:sleep", 100)
"""


@pytest.fixture
def process():
    with RuntimeProcess(MODELS_ENVIRONMENT, sys.prefix) as process:
        yield process


def test_command_environment_has_no_model_libraries():
    assert not [name for name in ("torch", "transformers", "huggingface_hub") if find_spec(name)]


def test_callback_runs_in_parent_and_can_call_child(process):
    def get_process_ids():
        return os.getpid(), process.call_function("os:getpid")

    assert process.call_function("operator:call", get_process_ids) == (os.getpid(), process.call_function("os:getpid"))
    assert process.call_function("os:getpid") != os.getpid()


def test_child_uses_current_working_directory_of_parent(process, tmp_path, monkeypatch):
    process.call_function("os:getpid")
    monkeypatch.chdir(tmp_path)
    assert process.call_function("os:getcwd") == str(tmp_path)


def test_logs_are_forwarded_and_prints_are_redirected_from_standard_output(process, caplog, capfd):
    process.call_function(
        "builtins:exec", "import logging; logging.getLogger('funicular.a').warning('100%'); print(7, flush=1)"
    )
    assert ("funicular.a", 30, "100%") in caplog.record_tuples
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize(
    ("source", "error_type", "message"),
    [
        ("from funicular.schemas.errors import UserError; raise UserError('bad name')", UserError, "^bad name$"),
        ("import torch", UserError, "cannot run .* No module named 'torch'"),
        ("open('/missing/file')", OSError, "/missing/file"),
        ("1 / 0", RuntimeError, "ZeroDivisionError"),
        ("import os; os.kill(os.getpid(), 9)", ServiceUnavailableError, "lack of memory"),
    ],
)
def test_error_is_propagated_and_next_call_succeeds(process, source, error_type, message):
    with pytest.raises(error_type, match=message):
        process.call_function("builtins:exec", source)
    assert process.call_function("operator:add", 1, 2) == 3


def test_busy_child_exits_when_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", PARENT_SCRIPT], stdout=subprocess.PIPE) as parent:
        child_pid = int(parent.stdout.readline())
        assert is_process_alive(child_pid)
        parent.send_signal(signal.SIGKILL)
    wait_until(lambda: not is_process_alive(child_pid), timeout=20)
