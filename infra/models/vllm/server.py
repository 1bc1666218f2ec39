"""Starts or shares a `vllm serve` process, and restarts it when it exits or stops responding."""

import asyncio
import contextlib
import logging
import os
import shutil
import time
from pathlib import Path

import aiohttp
from msgspec.structs import replace

from ....schemas.errors import ServiceUnavailableError, UserError
from ....schemas.settings import RoleSettings, Settings
from ...locks import lock_file_async
from ...processes.supervisor import AsyncSupervisedProcess
from ...runtime.environment import VLLM_ENVIRONMENT, prepare_environment
from ..gpus import build_gpu_environment, get_vllm_gpus, has_memory_limit, require_gpus
from ..profiles.files import download_profile_files
from .arguments import build_serve_arguments
from .lease import ServerLease

log = logging.getLogger(__name__)

POLL_INTERVAL_S = 0.5
_UNHEALTHY_TIMEOUT_S = 120.0
_START_TIMEOUT_S = 3600.0  # the first start downloads the model
_STOP_TIMEOUT_S = 15
_RESTART_DELAY_S = 10.0
_LOG_TAIL_BYTES = 1500


class VllmServer:
    """A vLLM server on a fixed loopback port, run by this command or by another command with the same home.

    `model` is the full model that this command last requested, or None while stopped.
    """

    def __init__(
        self, served_name: str, role_settings: RoleSettings, enable_lora: bool, log_path: Path, settings: Settings
    ) -> None:
        self._lease = ServerLease(settings.home_path, served_name, role_settings)
        self.url, self.api_key = self._lease.record.url, self._lease.record.api_key
        self.model: str | None = None
        self._served_name = served_name
        self._settings = replace(role_settings, gpus=self._lease.record.gpus)  # a shared server keeps its GPUs
        self._enable_lora = enable_lora
        self._runtime = settings.runtime
        self._log_path = log_path
        self._process: AsyncSupervisedProcess | None = None
        self._monitor_task: asyncio.Task[None] | None = None

    @property
    def is_owner(self) -> bool:
        """Whether this command runs the server process."""
        return self._lease.lock_descriptor is not None

    def check_served_model(self, model: str) -> None:
        """Raise `UserError` if another command runs the server with a full model other than `model`."""
        if not self.is_owner and (served_model := self._lease.read_served_model()) not in ("", model):
            raise UserError(
                f"another command's vllm:{self._served_name} server has loaded {served_model}, not {model}: "
                "stop that command, or set different gpus for this role to start a second server"
            )

    async def serve_model(self, model: str) -> None:
        """Return once the server is healthy. Start or restart it with `model`, unless another command runs it."""
        await self._stop_process()
        await self._wait_until_serving(model)
        if not self.is_owner:
            log.info("Sharing the running vLLM server for %s", self._served_name)
        self.model = model
        self._monitor_task = asyncio.create_task(self._monitor_health(model))

    async def stop_server(self) -> None:
        await self._stop_process()
        self._lease.release_server()

    async def _stop_process(self) -> None:
        self.model = None
        if self._monitor_task:
            self._monitor_task.cancel()
            await asyncio.wait([self._monitor_task])
        if self._process:
            await self._process.stop(_STOP_TIMEOUT_S)

    async def _wait_until_serving(self, model: str) -> None:
        """Start the server as soon as no other command runs it, or return when that command's server is healthy."""
        deadline = time.monotonic() + _START_TIMEOUT_S
        while not self._lease.acquire_server():
            if await self._is_healthy():
                return
            if time.monotonic() > deadline:
                raise UserError(f"another command's vLLM server for {model} did not start; see {self._log_path}")
            await asyncio.sleep(POLL_INTERVAL_S)
        await self._start_server(model)

    async def _start_server(self, model: str) -> None:
        environment = build_gpu_environment(get_vllm_gpus(self._settings))
        self._lease.record_model(model, tuple(environment["CUDA_VISIBLE_DEVICES"].split(",")))
        program = await self._prepare_program()
        await asyncio.to_thread(download_profile_files, model, self._runtime)
        # vLLM sizes its cache from the change in free GPU memory, so servers that share a GPU start one at a time.
        startup_lock = lock_file_async(self._lease.directory / "startup.lock", "Waiting for another vLLM to start")
        async with startup_lock if has_memory_limit(self._settings) else contextlib.nullcontext():
            self._process = process = await self._start_process(program, model, environment)
            deadline = time.monotonic() + _START_TIMEOUT_S
            while not await self._is_healthy():
                if not process.is_running or time.monotonic() > deadline:
                    await process.stop(_STOP_TIMEOUT_S)
                    log_tail = self._read_log_tail()
                    raise UserError(f"vLLM could not start {model}. The end of {self._log_path}:\n{log_tail}")
                await asyncio.sleep(POLL_INTERVAL_S)

    async def _start_process(self, program: str, model: str, environment: dict[str, str]) -> AsyncSupervisedProcess:
        # vLLM runs tools from its own bin directory.
        path = os.pathsep.join([os.path.dirname(program), *os.get_exec_path()])
        environment = environment | {"VLLM_API_KEY": self.api_key, "PATH": path}
        if self._enable_lora:
            environment["VLLM_ALLOW_RUNTIME_LORA_UPDATING"] = "1"
        arguments = await asyncio.to_thread(build_serve_arguments, model, self._settings, self._enable_lora)
        arguments += ["--host", "127.0.0.1", "--port", str(self._lease.record.port)]
        log.info("Starting vLLM for %s; its log is %s", model, self._log_path)
        self._log_path.parent.mkdir(parents=True, exist_ok=True)
        with self._log_path.open("ab") as output:
            process = await AsyncSupervisedProcess.start(
                [program, "serve", model, *arguments, "--served-model-name", self._served_name],
                orphan_grace_s=_STOP_TIMEOUT_S,
                signal_group=True,  # vLLM's engine processes survive a crash of its front end, and hold GPU memory
                stdout=output,
                stderr=output,
                env=environment,
                pass_fds=[self._lease.lock_descriptor],  # if this command is killed, the lock is held until vLLM exits
            )
        process.stdin.close()  # an interactive prompt then fails instead of blocking
        return process

    async def _prepare_program(self) -> str:
        """Return the path of the `vllm` program, installing it unless the role sets `vllm_program`."""
        if (configured_program := self._settings.vllm_program) is None:
            await require_gpus(get_vllm_gpus(self._settings))
            return str(await prepare_environment(VLLM_ENVIRONMENT, self._runtime))
        if (program := shutil.which(os.path.expanduser(configured_program))) is None:
            raise UserError(f"vllm_program is {configured_program}, which is not an executable on this machine")
        return program

    async def _is_healthy(self) -> bool:
        try:
            async with aiohttp.request("GET", f"{self.url}/health", timeout=aiohttp.ClientTimeout(10)) as response:
                return response.status == 200
        except (aiohttp.ClientError, TimeoutError):
            return False

    async def _monitor_health(self, model: str) -> None:
        while True:
            if self._process and self.is_owner:
                await self._wait_until_unhealthy(self._process)
                log.warning("vLLM has stopped serving %s, and is being restarted; see %s", model, self._log_path)
                await self._process.stop(_STOP_TIMEOUT_S)
            while not self._lease.acquire_server():
                await asyncio.sleep(2 * POLL_INTERVAL_S)
            try:
                await self._start_server(model)
            except (UserError, ServiceUnavailableError) as error:
                log.warning("%s", error)
                self._lease.release_server()  # another command may have the GPUs or settings that this one lacks
                await asyncio.sleep(_RESTART_DELAY_S)

    async def _wait_until_unhealthy(self, process: AsyncSupervisedProcess) -> None:
        last_healthy_at = time.monotonic()
        while process.is_running and time.monotonic() - last_healthy_at < _UNHEALTHY_TIMEOUT_S:
            await asyncio.sleep(4 * POLL_INTERVAL_S)
            if await self._is_healthy():
                last_healthy_at = time.monotonic()

    def _read_log_tail(self) -> str:
        with self._log_path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
            return file.read().decode(errors="replace").strip()
