"""Builds the `funicular-client` wheel from its sdist, and grades with it on the oldest Python that is installed."""

import subprocess
import tomllib
from importlib.metadata import version
from pathlib import Path

from uv import find_uv_bin

REPOSITORY_ROOT = Path(__file__).parents[3]
SUPPORTED_PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
GRADING_SCRIPT = r"""
import importlib.util, pkgutil
import funicular.client
from funicular.client import compute_score, reward
from funicular.processors import grader

for package in (grader, funicular.client):
    assert "site-packages" in package.__file__
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        try:
            importlib.import_module(module.name)
        except ModuleNotFoundError:  # an adapter needs its trainer
            assert module.name.rpartition(".")[2] in ("trl", "verl", "verifiers", "funicular_feed")
assert importlib.util.find_spec("funicular_feed")
assert grader.grade(r"\sum_{k=1}^{n} k", r"\boxed{\frac{n(n+1)}{2}}") == "correct"
assert grader.reward([r"\boxed{0.5}", r"\boxed{2}"], ["1/2", "1/2"]) == [1, 0]
programs = ["def double(n): return 2 * n", "def double(n): return 0\ndef abs(n): return 0"]
tests = "assert abs(double(3) - 6) < 1e-9"
assert reward(programs, [programs[0]] * 2, tests=[tests] * 2) == [1, 0]
assert compute_score("funicular", programs[0], tests, {"domain": "code"}) == 1
"""


def run_uv(*arguments, check=True):
    process = subprocess.run([find_uv_bin(), "--no-python-downloads", *arguments], capture_output=True, text=True)
    assert not (check and process.returncode), process.stderr
    return process.stdout.strip()


def test_the_wheel_grades_on_the_oldest_python(tmp_path):
    run_uv("build", REPOSITORY_ROOT / "client", "--out-dir", tmp_path)
    [wheel] = tmp_path.glob("*.whl")
    interpreters = (run_uv("python", "find", "--no-project", name, check=False) for name in SUPPORTED_PYTHONS)
    run_uv("venv", "--no-project", "--python", next(filter(None, interpreters)), tmp_path / "environment")
    python = tmp_path / "environment" / "bin" / "python"
    # With the same versions as this environment, the sandbox's cached component is reused.
    pins = [f"{name}=={version(name)}" for name in ("componentize-py", "wasmtime", "sympy", "mpmath")]
    run_uv("pip", "install", "--python", python, wheel, *pins)
    process = subprocess.run([python, "-I", "-c", GRADING_SCRIPT], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


def test_both_wheels_have_the_same_version_and_sandbox_dependencies():
    main_project, client_project = (
        tomllib.loads((path / "pyproject.toml").read_text())["project"]
        for path in (REPOSITORY_ROOT, REPOSITORY_ROOT / "client")
    )
    assert client_project["version"] == main_project["version"]
    sandbox_requirements = {
        name for name in client_project["dependencies"] if name.startswith(("componentize-py", "wasmtime"))
    }
    assert len(sandbox_requirements & set(main_project["dependencies"])) == 2
