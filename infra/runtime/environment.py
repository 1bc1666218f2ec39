"""Builds Python environments with uv on first use, in the user's cache directory."""

import asyncio
import logging
import os
import shutil
import sys
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from uv import find_uv_bin

from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.text import compute_hash
from ..locks import lock_file_async

log = logging.getLogger(__name__)

_REQUIREMENTS_DIRECTORY = Path(__file__).with_name("requirements")
_COMPLETION_MARKER = "build-complete"
_ERROR_LINE_COUNT = 12


@dataclass(frozen=True)
class EnvironmentSpec:
    """The requirements and interpreter from which uv builds a virtual environment."""

    name: str
    requirements_file: Path
    python: str = sys.executable  # an interpreter, or a version that uv finds or downloads
    program: str = "python"  # the executable in its bin directory that callers run

    def get_directory(self) -> Path:
        """Return a path that changes with the requirements and the interpreter, so a stale build is never used."""
        interpreter = os.path.realpath(self.python) if os.path.isabs(self.python) else self.python
        key = compute_hash(self.requirements_file.read_text(encoding="utf-8"), interpreter)[:12]
        return platformdirs.user_cache_path("funicular") / "environments" / f"{self.name}-{key}"


MODELS_ENVIRONMENT = EnvironmentSpec("models", _REQUIREMENTS_DIRECTORY / "models.txt")
HUB_ENVIRONMENT = EnvironmentSpec("hub", _REQUIREMENTS_DIRECTORY / "hub.txt")
VLLM_ENVIRONMENT = EnvironmentSpec("vllm", _REQUIREMENTS_DIRECTORY / "vllm.txt", python="3.14", program="vllm")
ENVIRONMENTS = {spec.name: spec for spec in (MODELS_ENVIRONMENT, HUB_ENVIRONMENT, VLLM_ENVIRONMENT)}


def find_program(spec: EnvironmentSpec, runtime: str | None) -> Path | None:
    """Return the path of `spec.program` in `runtime` if that is set, otherwise in a complete build, or None."""
    if runtime is not None:
        program = Path(runtime).expanduser().absolute() / "bin" / spec.program
        if not program.is_file():
            raise UserError(
                f"runtime is {runtime}, but {program} does not exist; "
                f"set it to the directory of a Python environment that has the packages in {spec.requirements_file}"
            )
        return program
    directory = spec.get_directory()
    # bin/python is a symbolic link, which breaks when its interpreter is uninstalled.
    is_complete = (directory / _COMPLETION_MARKER).exists() and (directory / "bin" / "python").exists()
    return directory / "bin" / spec.program if is_complete else None


async def prepare_environment(spec: EnvironmentSpec, runtime: str | None = None) -> Path:
    """Return the path of `spec.program`, building the environment if necessary.

    The build can be cancelled or killed, and concurrent callers share one build.
    """
    if program := find_program(spec, runtime):
        return program
    directory = spec.get_directory()
    wait_message = f"Waiting for another process to build {directory}"
    async with lock_file_async(directory.with_suffix(".lock"), wait_message) as lock_descriptor:
        if not find_program(spec, None):  # another process may have built it while this one waited
            await _build_environment(spec, directory, lock_descriptor)
    return directory / "bin" / spec.program


async def _build_environment(spec: EnvironmentSpec, directory: Path, lock_descriptor: int) -> None:
    log.warning("Building the %s environment in %s. This happens once, and can take minutes.", spec.name, directory)
    await asyncio.to_thread(shutil.rmtree, directory, ignore_errors=True)  # left by an interrupted build
    for arguments in (
        ("venv", "--quiet", "--no-project", "--python", spec.python, directory),
        ("pip", "install", "--python", directory / "bin" / "python", "--requirements", spec.requirements_file),
    ):
        if error := await _run_uv(arguments, directory.parent, lock_descriptor):
            raise ServiceUnavailableError(
                f"uv could not build the {spec.name} environment. Without a network, set `runtime` to one "
                f"that has the packages in {spec.requirements_file}. The end of uv's output:\n{error}"
            )
    (directory / _COMPLETION_MARKER).touch()


async def _run_uv(arguments: tuple[str | Path, ...], working_directory: Path, lock_descriptor: int) -> str | None:
    """Run uv and log its progress. Return the end of its output if it fails."""
    process = await asyncio.create_subprocess_exec(
        find_uv_bin(),
        *arguments,
        cwd=working_directory,  # so that the uv settings of the user's current project do not apply
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        pass_fds=(lock_descriptor,),  # if this process is killed, the lock is held until uv stops writing
    )
    assert process.stdout
    last_lines: deque[str] = deque(maxlen=_ERROR_LINE_COUNT)
    try:
        async for raw_line in process.stdout:
            line = raw_line.decode(errors="replace").strip()
            last_lines.append(line)
            if line.startswith(("Resolved", "Download", "Building", "Prepared", "Installed")):
                log.info("uv: %s", line)
        exit_code = await process.wait()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    return "\n".join(last_lines) or f"exit code {exit_code}" if exit_code else None
