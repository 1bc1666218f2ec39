"""Coordinates the commands that share a vLLM server, through files in `HOME/vllm`.

Each server has a record with its address, and a lock file. The command that holds the lock runs the server, and the
other commands connect to it. When the holder exits, another command acquires the lock and starts the server at the
same address. Records contain API keys, so only their owner can read them.
"""

import contextlib
import os
import secrets
import socket
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ....schemas.errors import UserError
from ....schemas.settings.models import RoleSettings
from ....schemas.text import compute_hash
from ...files import write_atomically
from ...locks import is_locked, lock_file
from ..gpus import GPU_OVERLAP_ADVICE, has_memory_limit

_RECORDS_LOCK = "records.lock"  # held briefly, to read or change the records and their locks atomically


class ServerRecord(msgspec.Struct, frozen=True, kw_only=True):
    served_name: str
    gpus: tuple[int, ...]  # as configured, so empty for the default
    port: int
    api_key: str
    model: str = ""  # the full model that is loaded, which is a checkpoint after full fine-tuning
    devices: tuple[str, ...] = ()  # the server's CUDA_VISIBLE_DEVICES
    has_memory_limit: bool = False

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


class ServerLease:
    """One command's access to the server for `served_name`. `lock_descriptor` is set while this command runs it."""

    def __init__(self, home: Path, served_name: str, settings: RoleSettings) -> None:
        self.directory = home / "vllm"
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.lock_descriptor: int | None = None
        self._settings = settings
        self._lock_stack = contextlib.ExitStack()
        with lock_file(self.directory / _RECORDS_LOCK):
            running_record = _select_record(_read_running_records(self.directory), served_name, settings)
            gpus = running_record.gpus if running_record else settings.gpus
            self._path = self.directory / f"{compute_hash(served_name, str(gpus))[:16]}.json"
            self.record = running_record or self._create_record(served_name)

    def acquire_server(self) -> bool:
        """Acquire the right to run the server, or return False if another command has it."""
        if self.lock_descriptor is None:
            with lock_file(self.directory / _RECORDS_LOCK), contextlib.suppress(BlockingIOError):
                lock = lock_file(self._path.with_suffix(".lock"), blocking=False)
                self.lock_descriptor = self._lock_stack.enter_context(lock)
                self._write_record(replace(self.record, model="", devices=()))
        return self.lock_descriptor is not None

    def record_model(self, model: str, devices: tuple[str, ...]) -> None:
        """Record that the acquired server is loading `model`. Raise `UserError` if another server uses `devices`."""
        record = replace(self.record, model=model, devices=devices, has_memory_limit=has_memory_limit(self._settings))
        with lock_file(self.directory / _RECORDS_LOCK):
            for other_record in _read_running_records(self.directory):
                if other_record.port != record.port:
                    _check_device_overlap(record, other_record)
            self._write_record(record)

    def release_server(self) -> None:
        self._lock_stack.close()
        self.lock_descriptor = None

    def read_served_model(self) -> str:
        """Return the server's full model, or "" if its new owner has not started loading one."""
        return _read_record(self._path).model

    def _create_record(self, served_name: str) -> ServerRecord:
        """Reuse the previous address if its port is free, since other commands may be waiting to connect to it."""
        with contextlib.suppress(OSError, msgspec.DecodeError):
            record = _read_record(self._path)
            socket.create_server(("127.0.0.1", record.port)).close()
            return record
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        # Other users of the machine can connect to loopback, so the server requires a key.
        record = ServerRecord(
            served_name=served_name, gpus=self._settings.gpus, port=port, api_key=secrets.token_urlsafe()
        )
        self._write_record(record)
        return record

    def _write_record(self, record: ServerRecord) -> None:
        with write_atomically(self._path) as file:
            os.fchmod(file.fileno(), 0o600)
            file.write(msgspec.json.encode(record))


def find_running_server(home: Path, served_name: str, settings: RoleSettings) -> ServerRecord | None:
    """Return the record of the server that a role with `settings` would share, or None. Change no record."""
    directory = home / "vllm"
    if not directory.is_dir():
        return None
    with lock_file(directory / _RECORDS_LOCK):
        return _select_record(_read_running_records(directory), served_name, settings)


def _select_record(records: list[ServerRecord], served_name: str, settings: RoleSettings) -> ServerRecord | None:
    """Match any GPUs if `settings` names none, since the factory may have received its GPUs as a flag."""
    matches = (record for record in records if record.served_name == served_name and settings.gpus in ((), record.gpus))
    return next(matches, None)


def _read_running_records(directory: Path) -> list[ServerRecord]:
    return [_read_record(path) for path in sorted(directory.glob("*.json")) if is_locked(path.with_suffix(".lock"))]


def _read_record(path: Path) -> ServerRecord:
    return msgspec.json.decode(path.read_bytes(), type=ServerRecord)


def _check_device_overlap(record: ServerRecord, other_record: ServerRecord) -> None:
    shared_devices = sorted(set(record.devices) & set(other_record.devices))
    if shared_devices and not (record.has_memory_limit or other_record.has_memory_limit):
        raise UserError(
            f"vllm:{record.served_name} cannot start, because a running command serves "
            f"vllm:{other_record.served_name} on GPU {shared_devices[0]}: {GPU_OVERLAP_ADVICE}"
        )
