"""Runs the jobs of other data generation libraries. Each library is installed on first use in its own environment."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.cpu_time import get_exited_children_cpu_seconds

BASELINE_PACKAGES = {
    # datatrove's `inference` extra would install vLLM and SGLang, which a client of a running server does not need.
    "datatrove": ("datatrove[io]==0.10.1", "aiofiles", "aiosqlite", "httpx", "orjson"),
    "curator": ("bespokelabs-curator==0.1.31",),
}
# Versions on which the libraries install from wheels. Curator pins pandas 2.2.2, which has none for 3.13.
_PYTHON_VERSIONS = {"datatrove": "3.14", "curator": "3.12"}
_REQUESTS_PER_ROW = 3
_BENCHMARKS_DIRECTORY = Path(__file__).parents[1]
_OFFLINE_ENVIRONMENT = {
    **dict.fromkeys(("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"), "1"),
    **dict.fromkeys(("TELEMETRY_ENABLED", "CURATOR_VIEWER"), "false"),
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


def prepare_python(baseline):
    """Return the interpreter of the environment for `baseline`, building the environment if necessary."""
    directory = _BENCHMARKS_DIRECTORY.parent / ".results" / "baselines" / baseline
    if not (directory / "installed").exists():
        uv = Path(sys.executable).with_name("uv")
        python_version = _PYTHON_VERSIONS[baseline]
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", python_version, directory], check=True)
        install_command = [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", directory]
        subprocess.run([*install_command, *BASELINE_PACKAGES[baseline]], check=True)
        (directory / "installed").touch()
    return directory / "bin" / "python"


def run_baseline(baseline, server, request_count):
    """Run a job that sends about `request_count` requests to `server`, and return its CPU seconds."""
    command = [prepare_python(baseline), _BENCHMARKS_DIRECTORY / "baseline_jobs" / f"{baseline}_job.py"]
    command += [server.url, str(request_count // _REQUESTS_PER_ROW), str(server.slots)]
    with tempfile.TemporaryDirectory() as directory:
        initial_cpu_s = get_exited_children_cpu_seconds()
        environment = os.environ | _OFFLINE_ENVIRONMENT | {"CURATOR_CACHE_DIR": directory}
        result = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr[-3000:]
        return get_exited_children_cpu_seconds() - initial_cpu_s
