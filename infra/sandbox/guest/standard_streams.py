"""Standard input and output for a contest program, including the descriptor-level idioms that such programs use."""

import atexit
import builtins
import contextlib
import functools
import io
import os
import stat
import sys
import threading
import types
from collections.abc import Callable
from typing import Any

_DESCRIPTORS_BY_PATH = {"/dev/stdin": 0, "/dev/stdout": 1}


class _Descriptor(io.RawIOBase):
    """A stream on descriptor 0 or 1. Closing it leaves the other streams on that descriptor open."""

    def __init__(self, number: int, target: Any) -> None:
        self._number = number
        self._target = target

    def fileno(self) -> int:
        return self._number

    def readable(self) -> bool:
        return self._number == 0

    def writable(self) -> bool:
        return self._number == 1

    def readinto(self, buffer: Any) -> int:
        return self._target.readinto(buffer)

    def write(self, data: Any) -> int:
        return self._target.write(data)


def install_streams(input_text: str, output: io.RawIOBase) -> Callable[[], None]:
    """Connect descriptors 0 and 1 to `input_text` and `output`. Return a function that flushes them at exit."""
    data = input_text.encode()
    source, streams = io.BytesIO(data), []
    open_file = builtins.open

    def open_stream(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        number = _DESCRIPTORS_BY_PATH.get(file, file)
        if number not in (0, 1):
            return open_file(file, mode, *args, **kwargs)
        stream: Any = (
            io.BufferedWriter(_Descriptor(1, output)) if number else io.BufferedReader(_Descriptor(0, source), 1 << 16)
        )
        if "b" not in mode:
            stream = io.TextIOWrapper(stream, "utf-8", "replace")
            stream.mode = mode
        streams.append(stream)
        return stream

    def flush_streams() -> None:
        atexit._run_exitfuncs()
        for stream in (sys.stdout, *streams):
            with contextlib.suppress(BaseException):  # the program may have replaced or closed the stream
                stream.flush()

    atexit._clear()  # the handlers of preloaded modules
    builtins.open = io.open = os.fdopen = open_stream
    sys.stdin = sys.__stdin__ = open_stream(0)  # pyright: ignore
    sys.stdout = sys.__stdout__ = open_stream(1, "w")  # pyright: ignore
    os.read = lambda _, size: source.read(size)
    os.write = lambda number, data: (output.write(data) or 0) if number == 1 else memoryview(data).nbytes
    os.fstat = lambda _: os.stat_result((stat.S_IFREG, 0, 0, 1, 0, 0, len(data), 0, 0, 0))
    os._exit = sys.exit
    _run_threads_inline()
    return flush_streams


def _run_threads_inline() -> None:
    """Support the idiom of running `main` in a thread to get a larger stack. WebAssembly has no threads."""
    threading.stack_size = lambda *_: 0
    threading.Thread.start = lambda self: self.run()
    threading.Thread.join = lambda *_, **__: None
    resource = sys.modules["resource"] = types.ModuleType("resource")
    vars(resource).update(RLIMIT_STACK=3, RLIM_INFINITY=-1, setrlimit=lambda *_: None, getrlimit=lambda _: (-1, -1))


def enable_deep_caches() -> None:
    """Replace the unbounded `functools.cache` with a slower one in Python, whose recursion uses no C stack."""
    create_native_wrapper = vars(functools)["_lru_cache_wrapper"]

    def create_wrapper(function: Any, maxsize: int | None, typed: bool, info_type: Any) -> Any:
        if maxsize is not None or typed:
            return create_native_wrapper(function, maxsize, typed, info_type)
        cache: dict[Any, Any] = {}

        def wrapper(*args: Any, **kwargs: Any) -> Any:
            key = (wrapper, args, *kwargs.items()) if kwargs else args
            if (result := cache.get(key, cache)) is cache:
                result = cache[key] = function(*args, **kwargs)
            return result

        vars(wrapper).update(cache_clear=cache.clear, cache_info=lambda: info_type(0, len(cache), None, len(cache)))
        return wrapper

    functools._lru_cache_wrapper = create_wrapper  # pyright: ignore
