"""The tests' instance in a test run. Only this instance has the tests and decides the exit status."""

import builtins
import dis
import json
import random
import sys
import types
import unittest
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from .errors import compile_source, format_error, is_sandbox_limitation
from .pytest_runner import run_tests
from .suite_connection import PRELUDE_FILE, TESTS_FILE, SuiteConnection

# When the tests patch an attribute of one of these modules, as `redirect_stdout` and `mock.patch` do, the patch is
# also applied in the program's instance.
_PATCHABLE_MODULES = ("sys", "builtins", "time", "random", "datetime", "os")
_STREAMS = ("stdin", "stdout", "stderr")


def run_suite(connection: SuiteConnection, encoded_suite: str) -> tuple[str, str]:
    """Return the exit status and the error. The status is "ok" only if the tests completed with no failure."""
    failures = _collect_unittest_failures()
    try:
        _execute_tests(connection, **json.loads(encoded_suite))
    except MemoryError:
        return "limit", "the tests exceeded the memory limit"
    except SystemExit as system_exit:
        if any(system_exit is program_exit for program_exit in connection.program_exits):
            failures.append("the program exited before the tests ended")
        elif system_exit.code and not failures:
            failures.append(f"SystemExit: {system_exit.code}")
    except BaseException as error:
        last_error, location = connection.last_error or (None, "")
        if error is not last_error:
            connection.has_sandbox_limitation |= isinstance(error, ModuleNotFoundError) or is_sandbox_limitation(error)
        failures.append(format_error(error) + (f"\nin the program, {location}" if error is last_error else ""))
    if not failures:
        return "ok", ""
    return "fault" if connection.has_sandbox_limitation else "error", failures[0]


def _execute_tests(
    connection: SuiteConnection,
    tests: str,
    prelude: str,
    program_names: list[str],
    shadowed_builtins: list[str],
    test_names: list[str],
) -> None:
    code, prelude_code = compile_source(tests, TESTS_FILE), compile_source(prelude, PRELUDE_FILE)
    main_module = sys.modules["__main__"] = types.ModuleType("__main__")
    # A `pytestmark` from the program could skip the tests, or replace their parameters.
    defined_names = [
        name for name in connection.send_request("load_program") if not name.startswith("__") and name != "pytestmark"
    ]

    attributes = _find_attributes(code, prelude_code)
    for name in [*attributes, *program_names]:
        module = sys.modules.get(name) if name in sys.stdlib_module_names and name not in program_names else None
        if (
            module
            and attributes[name]
            and all(attribute and hasattr(module, attribute) for attribute in attributes[name])
        ):
            setattr(main_module, name, module)  # the tests use a library module that they expect the program to import
        elif name in defined_names and (name in shadowed_builtins or not hasattr(builtins, name)):
            setattr(main_module, name, connection.send_request("get_global", name))
    exec(prelude_code, vars(main_module))

    _forward_patches(connection, defined_names)
    try:
        exec(code, vars(main_module))
    except SystemExit as system_exit:  # `sys.exit(pytest.main())` must not end the run before `test_names` have run
        if system_exit.code or not test_names or any(system_exit is error for error in connection.program_exits):
            raise
    if test_names:
        run_tests(vars(main_module), test_names)


def _find_attributes(*codes: types.CodeType) -> dict[str, set[str | None]]:
    """Map each global name that the code reads to the attributes it reads on it, with None for any other use."""
    attributes: dict[str, set[str | None]] = {}
    for code in _walk_code(codes):
        names = code.co_names
        attributes |= {name: set() for name in names if name not in attributes}
        if not sys.stdlib_module_names.isdisjoint(names):  # disassembly is slow, and only needed for stdlib names
            instructions = [item for item in dis.get_instructions(code) if item.opname != "EXTENDED_ARG"]
            for instruction, next_instruction in pairwise(instructions):
                if instruction.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
                    attributes[instruction.argval].add(
                        next_instruction.argval if next_instruction.opname == "LOAD_ATTR" else None
                    )
    return attributes


def _walk_code(constants: tuple[Any, ...]) -> Iterator[types.CodeType]:
    for constant in constants:
        if isinstance(constant, types.CodeType):
            yield constant
            yield from _walk_code(constant.co_consts)


def _collect_unittest_failures() -> list[str]:
    """Return a list that receives unittest's failures, which `unittest.main(exit=False)` would only print."""
    failures: list[str] = []

    def stop_test_run(self: unittest.TestResult) -> None:
        failures.extend(report for _, report in (*self.errors, *self.failures))

    unittest.TestResult.stopTestRun = stop_test_run
    return failures


def _forward_patches(connection: SuiteConnection, defined_names: list[str]) -> None:
    """Forward the tests' module patches and random seeds to the program, and expose it as the module `solution`."""
    originals: dict[tuple[str, str], Any] = {}

    class PatchableModule(types.ModuleType):
        def __setattr__(self, name: str, value: Any) -> None:
            if self is not sys or name in _STREAMS:
                if value is originals.setdefault((self.__name__, name), getattr(self, name, None)):
                    connection.send_request("restore_module", self.__name__, name)
                else:
                    connection.send_request("patch_module", self.__name__, name, value)
            super().__setattr__(name, value)

    class SolutionModule(types.ModuleType):
        __all__ = ()  # the tests already have the names that they use, and `import *` could shadow their globals

        def __getattr__(self, name: str) -> Any:
            if name not in defined_names:
                raise AttributeError(f"the program does not define {name!r}")
            return connection.send_request("get_global", name)

        def __setattr__(self, name: str, value: Any) -> None:
            connection.send_request("patch_module", "solution", name, value)

        def __delattr__(self, name: str) -> None:
            connection.send_request("restore_module", "solution", name)

    def seed_both_instances(*arguments: Any, local_seed: Any = random.seed) -> None:
        local_seed(*arguments)
        connection.send_request("seed_random", *arguments)

    random.seed = seed_both_instances
    sys.modules["solution"] = SolutionModule("solution")
    for module in _PATCHABLE_MODULES:
        sys.modules[module].__class__ = PatchableModule
