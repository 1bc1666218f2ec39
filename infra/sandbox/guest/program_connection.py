"""The program's end of the connection. The program can modify this code, so the tests' instance does not trust it."""

import linecache
import random
import sys
import traceback
import types
from collections.abc import Callable
from typing import Any

from .connection import Connection
from .errors import compile_source, is_sandbox_limitation

PROGRAM_FILE = "<solution>"


class ProgramConnection(Connection):
    """Serves the tests' requests to load the program `source`, read its globals and patch its modules."""

    def __init__(self, exchange: Callable[[str], str], source: str) -> None:
        super().__init__(exchange, is_trusted=False)
        self._source = source
        self._originals: dict[tuple[str, str], Any] = {}
        self.operations |= {
            "load_program": self._load_program,
            "get_global": lambda name: getattr(sys.modules["solution"], name),
            "patch_module": self._patch_module,
            "restore_module": self._restore_module,
            "seed_random": random.seed,
        }

    def describe_error(self, error: BaseException) -> tuple[Any, ...]:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == PROGRAM_FILE]
        location = f"line {lines[-1]}: {linecache.getline(PROGRAM_FILE, lines[-1]).strip()}" if lines else ""
        return is_sandbox_limitation(error), location

    def _load_program(self) -> tuple[str, ...]:
        """Run the program under a name other than `__main__`, to skip its example code. Return its global names."""
        module = sys.modules["solution"] = types.ModuleType("solution")
        exec(compile_source(self._source, PROGRAM_FILE), vars(module))
        return tuple(vars(module))

    def _patch_module(self, module: str, name: str, value: Any) -> None:
        self._originals.setdefault((module, name), getattr(sys.modules[module], name, None))
        setattr(sys.modules[module], name, value)

    def _restore_module(self, module: str, name: str) -> None:
        if (module, name) in self._originals:
            setattr(sys.modules[module], name, self._originals.pop((module, name)))
