"""Builds the WebAssembly component that contains CPython and its modules, and compiles it for this machine."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from ...schemas.text import compute_hash
from ..files import write_atomically

GUEST_DIRECTORY = Path(__file__).parent / "guest"
GUEST_PACKAGE = "_sandbox"  # the package name of GUEST_DIRECTORY inside the component
LIBRARIES = ("sympy", "mpmath")


def get_component_path() -> Path:
    """Return the component's path in the user's cache. The file name is a hash of all inputs of the build."""
    sources = [path.read_text(encoding="utf-8") for path in sorted(GUEST_DIRECTORY.glob("*.*")) if path.is_file()]
    versions = [version(name) for name in ("componentize-py", "wasmtime", *LIBRARIES)]
    key = compute_hash(*sources, *versions, platform.system(), platform.machine())
    return platformdirs.user_cache_path("funicular") / "sandbox" / f"{key}.cwasm"


def build_component(target: Path) -> None:
    """Build the component, and write it to `target` atomically. The caller must hold the lock on its directory."""
    import wasmtime.component

    for stale_directory in target.parent.glob("building-*"):
        shutil.rmtree(stale_directory)
    with tempfile.TemporaryDirectory(prefix="building-", dir=target.parent) as build_directory:
        wasm_path = Path(build_directory, "python.wasm")
        _run_componentize(wasm_path)
        component = wasmtime.component.Component.from_file(wasmtime.Engine(), wasm_path)
        with write_atomically(target, temporary_path=Path(build_directory, "python.cwasm")) as file:
            file.write(component.serialize())


def _run_componentize(output: Path) -> None:
    # componentize-py scans, and may write to, its input directories, so it gets copies of only the required packages.
    module_directory = output.parent / "modules"
    ignored_files = shutil.ignore_patterns("__pycache__", "tests")
    shutil.copytree(GUEST_DIRECTORY, module_directory / GUEST_PACKAGE, ignore=ignored_files)
    for name in LIBRARIES:
        spec = find_spec(name)
        assert spec and spec.origin
        shutil.copytree(Path(spec.origin).parent, module_directory / name, ignore=ignored_files)
    empty_environment = output.parent / "environment"
    (empty_environment / "lib" / "site-packages").mkdir(parents=True)
    command = [sys.executable, "-P", "-c", "import componentize_py; componentize_py.script()"]
    command += [
        "--wit-path",
        str(module_directory / GUEST_PACKAGE / "world.wit"),
        "componentize",
        f"{GUEST_PACKAGE}.runner",
        "-p",
        str(module_directory),
        "-o",
        str(output),
    ]
    environment = {**os.environ, "VIRTUAL_ENV": str(empty_environment), "TMPDIR": str(output.parent)}
    process = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if process.returncode:
        raise RuntimeError(
            f"componentize-py exited with {process.returncode}: " + " ".join(process.stderr[-1500:].split())
        )
