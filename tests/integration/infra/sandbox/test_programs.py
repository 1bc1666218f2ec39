"""Output, exit statuses, limits and isolation of programs. Probes use only the tests' files and loopback sockets."""

import socket

import pytest

from funicular.schemas.protocols import ExecutionResult, ExitStatus


async def test_standard_output_is_returned(sandbox):
    source = (
        "import sys\nif __name__ == '__main__':\n    print('π', 2**70)\n    sys.stdout.buffer.write(b'x')\n    exit()"
    )
    assert await sandbox.run_program(source) == ExecutionResult(status=ExitStatus.OK, stdout=f"π {2**70}\nx")


async def test_buffered_output_is_flushed(sandbox):
    result = await sandbox.run_program("import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)\nprint(5)")
    assert result.stdout == "5\n"


async def test_error_includes_the_source_line(sandbox):
    result = await sandbox.run_program("print('before')\nratio = 1 / 0")
    assert (result.status, result.stdout) == (ExitStatus.ERROR, "before\n")
    assert "ratio = 1 / 0" in result.error
    assert result.error.endswith("ZeroDivisionError: division by zero")


async def test_failing_program_has_error_status(sandbox):
    for source in [
        "def f(:",
        "exit(3)",
        "import os; os._exit(0)",
        "input()",
        "def f(): f()\nf()",
        "raise KeyboardInterrupt",
    ]:
        assert (await sandbox.run_program(source)).status is ExitStatus.ERROR, source


async def test_standard_library_and_sympy_are_available(sandbox):
    source = """
import bisect, cmath, collections, copy, dataclasses, datetime, decimal, fractions, functools, hashlib, heapq
import itertools, json, math, operator, re, statistics, string, sys, typing, unicodedata, unittest.mock
import sympy as sp
x = sp.symbols("x")
assert sp.integrate(sp.sin(x) ** 2, (x, 0, sp.pi)) == sp.pi / 2
assert sp.simplify(sp.sin(x) ** 2 + sp.cos(x) ** 2) == 1
assert sp.solve(x**2 - 4) == [-2, 2] and sp.factorint(2**32 + 1) == {641: 1, 6700417: 1}
assert datetime.datetime.strptime("2024", "%Y").year == 2024
assert min(sys.maxsize, 10**15) == 10**15 and len(str(10**5000)) == 5001
depth = functools.cache(lambda n: n and depth(n - 1) + 1)
assert depth(1800) == 1800
"""
    assert await sandbox.run_program(source) == ExecutionResult(status=ExitStatus.OK)


async def test_sandbox_limitation_has_fault_status(sandbox):
    for source in [
        "import numpy",
        "try:\n    import numpy\nexcept ImportError:\n    assert False",
        "len(range(10**10))",
        "import threading; threading.Thread(target=print).start()",
        "import asyncio; asyncio.run(asyncio.sleep(0))",
        "import functools\nf = functools.cache(lambda n: n and f(n - 1))\nf(4500)",
        "#" * 3_000_000,
    ]:
        assert (await sandbox.run_program(source)).status is ExitStatus.FAULT, source[:80]


async def test_null_characters_and_surrogates_are_sanitized(sandbox):
    result = await sandbox.run_program("print('\\0\\ud800')\nraise ValueError('\\0\\ud800')  # \ud800")
    assert result.status is ExitStatus.ERROR
    assert b"\0" not in (result.stdout + result.error).encode()


async def test_files_are_inaccessible(sandbox, tmp_path):
    (tmp_path / "private").write_text("private")
    for probe in [
        "open(directory + '/private')",
        "open(directory + '/new', 'w')",
        "os.listdir(directory)",
        "os.listdir('.')",
    ]:
        result = await sandbox.run_program(f"import os\ndirectory = {str(tmp_path)!r}\n{probe}")
        assert "FileNotFoundError" in result.error, probe
    assert [path.name for path in tmp_path.iterdir()] == ["private"]


@pytest.mark.parametrize("socket_type", ["SOCK_STREAM", "SOCK_DGRAM"])
async def test_network_is_inaccessible(sandbox, socket_type):
    with socket.socket(type=getattr(socket, socket_type)) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.setblocking(False)
        if socket_type == "SOCK_STREAM":
            listener.listen()
        source = f"import socket\nclient = socket.socket(type=socket.{socket_type})\n"
        result = await sandbox.run_program(source + f"client.connect({listener.getsockname()})\nclient.send(b'x')")
        assert "PermissionError" in result.error
        with pytest.raises(BlockingIOError):
            listener.accept() if socket_type == "SOCK_STREAM" else listener.recv(1)


async def test_environment_is_empty(sandbox):
    assert (await sandbox.run_program("import os; print(dict(os.environ))")).stdout == "{}\n"


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("while True: pass", "time"),
        ("10**10**9", "time"),
        ("import time\ntry:\n    time.sleep(60)\nexcept BaseException:\n    pass", "time"),
        ("import time\nwhile True: time.sleep(0.05)", "time"),
        ("bytearray(300 << 20)", "memory"),
        ("while True: print('x' * 99)", "output"),
    ],
)
async def test_exceeded_limit_is_reported_and_the_next_program_runs(sandbox, source, limit):
    result = await sandbox.run_program(source, timeout_s=0.2)
    assert result.status is ExitStatus.LIMIT
    assert f"{limit} limit" in result.error
    assert len(result.stdout) <= 1000
    assert (await sandbox.run_program("print(1)")).stdout == "1\n"


async def test_each_program_starts_from_the_same_state(sandbox):
    source = """
import math, random, sympy
print(math.pi, random.random(), sympy.randprime(2, 10**9), set("abcdef"))
math.pi = 3
"""
    first_result = await sandbox.run_program(source)
    assert first_result.stdout.startswith("3.14159")
    assert await sandbox.run_program(source) == first_result
