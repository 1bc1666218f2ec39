"""Runs pytest-style test functions and classes with their parameters and fixtures. The first failure is raised."""

import contextlib
import inspect
import io
import itertools
import sys
import types
import unittest
from collections.abc import Iterator
from typing import Any
from unittest import mock

from .pytest_api import Fixture, Mark, Parameters, get_marks, raise_unsupported, skip_errors


class _MonkeyPatch:
    def __init__(self, cleanup: contextlib.ExitStack) -> None:
        self._cleanup = cleanup

    def setattr(self, *args: Any, raising: bool = True) -> None:
        create_patch: Any = mock.patch if len(args) == 2 else mock.patch.object
        self._cleanup.enter_context(create_patch(*args, create=not raising))

    def __getattr__(self, name: str) -> Any:
        raise_unsupported(f"monkeypatch.{name}")


class _CapturedText(tuple[str, str]):
    out = property(lambda self: self[0])
    err = property(lambda self: self[1])


class _Capture:
    def __init__(self, cleanup: contextlib.ExitStack) -> None:
        self._streams = (
            cleanup.enter_context(contextlib.redirect_stdout(io.StringIO())),
            cleanup.enter_context(contextlib.redirect_stderr(io.StringIO())),
        )

    def readouterr(self) -> _CapturedText:
        text = _CapturedText(stream.getvalue() for stream in self._streams)
        for stream in self._streams:
            stream.seek(0)
            stream.truncate()
        return text


_BUILTIN_FIXTURES = {"monkeypatch": _MonkeyPatch, "capsys": _Capture, "capfd": _Capture}


def run_tests(namespace: dict[str, Any], test_names: list[str]) -> None:
    """Run the functions and classes that `test_names` names in the tests' `namespace`."""
    with contextlib.ExitStack() as cleanup:
        runner = _Runner(namespace, cleanup)
        cleanup.enter_context(_call_hooks(sys.modules["__main__"], "module", sys.modules["__main__"]))
        module_marks = get_marks(sys.modules["__main__"])
        for test in (namespace[name] for name in test_names):
            if isinstance(test, types.FunctionType):
                runner.run_function(test, None, module_marks)
            elif isinstance(test, type):
                runner.run_class(test, module_marks)
    if not runner.completed_count:
        raise_unsupported("a suite in which every test is skipped")


@contextlib.contextmanager
def _call_hooks(owner: Any, level: str, argument: Any) -> Iterator[None]:
    """Call the `setup_LEVEL` and `teardown_LEVEL` functions of `owner`, if it has them."""

    def call_hook(name: str) -> None:
        if hook := getattr(owner, name, None):
            hook(*[argument][: len(inspect.signature(hook).parameters)])

    call_hook(f"setup_{level}")
    yield
    call_hook(f"teardown_{level}")


def _list_required_arguments(function: Any) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    names = [item.name for item in parameters if item.default is item.empty and item.kind is item.POSITIONAL_OR_KEYWORD]
    patches = getattr(function, "patchings", ())  # `mock.patch` passes the first arguments itself
    return names[sum(patch.new is mock.DEFAULT for patch in patches) :]


def _is_skipped(marks: list[Mark]) -> bool:
    return any(
        mark.name == "skip" or (mark.name in ("skipif", "xfail") and _has_true_condition(mark)) for mark in marks
    )


def _has_true_condition(mark: Mark) -> bool:
    """Return whether any condition of `mark` is true. A mark without a condition always applies."""
    conditions = (mark.kwargs["condition"],) if "condition" in mark.kwargs else mark.args
    if any(isinstance(condition, str) for condition in conditions):  # pytest passes a string to `eval`
        raise_unsupported(f"a string as the condition of {mark.name}")
    return not conditions or any(conditions)


def _expand_parameters(argnames: Any, argvalues: Any, indirect: Any = False, **_: Any) -> list[dict[str, Any]]:
    if indirect:
        raise_unsupported("indirect parametrization")
    is_text = isinstance(argnames, str)
    names = argnames.replace(",", " ").split() if is_text else list(argnames)
    rows = (
        row if isinstance(row, Parameters) else Parameters((row,) if is_text and len(names) == 1 else row, [])
        for row in argvalues
    )
    return [dict(zip(names, row.values, strict=True)) for row in rows if not _is_skipped(row.marks)]


def _find_fixtures(members: Any) -> dict[str, Fixture]:
    return {member.name: member for member in members if type(member) is Fixture}


class _Runner:
    def __init__(self, namespace: dict[str, Any], cleanup: contextlib.ExitStack) -> None:
        self.completed_count = 0
        self._fixtures = _find_fixtures(namespace.values())
        self._shared_values: dict[Any, Any] = {}  # of the fixtures whose scope is wider than one test
        self._shared_cleanup = cleanup

    def run_class(self, cls: Any, outer_marks: list[Mark]) -> None:
        marks = [*(mark for base in cls.__mro__ for mark in get_marks(base)), *outer_marks]
        if _is_skipped(marks):
            return
        if issubclass(cls, unittest.TestCase):
            self._run_unittest_class(cls)
            return
        with _call_hooks(cls, "class", cls):
            for name in dict.fromkeys(name for base in cls.__mro__ for name in vars(base)):
                if name.startswith("test") and inspect.isroutine(function := getattr(cls, name)):
                    self.run_function(function, cls, marks)
                elif name.startswith("Test") and isinstance(nested_class := getattr(cls, name), type):
                    self.run_class(nested_class, marks)

    def _run_unittest_class(self, cls: Any) -> None:
        names = unittest.defaultTestLoader.getTestCaseNames(cls) or (["runTest"] if hasattr(cls, "runTest") else [])
        result = unittest.TestResult()
        unittest.TestSuite(cls(name) for name in names if not _is_skipped(get_marks(getattr(cls, name)))).run(result)
        for _, report in (*result.errors, *result.failures):
            raise AssertionError(report)
        self.completed_count += result.testsRun - len(result.skipped)

    def run_function(self, function: Any, cls: Any, outer_marks: list[Mark]) -> None:
        marks = [*get_marks(function), *outer_marks]
        if _is_skipped(marks):
            return
        if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
            raise_unsupported("an asynchronous or generator test")
        fixtures = self._fixtures | _find_fixtures(getattr(cls, name) for name in (dir(cls) if cls else ()))
        implicit_names = [name for name, fixture in fixtures.items() if fixture.autouse]
        implicit_names += [name for mark in marks if mark.name == "usefixtures" for name in mark.args]
        used_names = [*implicit_names, *_list_required_arguments(function)]
        for name in used_names:  # the list grows with the fixtures that each fixture uses
            if name in fixtures:
                used_names += set(_list_required_arguments(fixtures[name].function)) - set(used_names)
        axes = [_expand_parameters(*mark.args, **mark.kwargs) for mark in marks if mark.name == "parametrize"]
        axes += [
            _expand_parameters(f"{name}.param", fixture.params)
            for name, fixture in fixtures.items()
            if fixture.params is not None and name in used_names
        ]
        for combination in itertools.product(*axes):
            values = {name: value for parameters in combination for name, value in parameters.items()}
            try:
                self._run_case(function, cls and cls(), fixtures, implicit_names, values)
            except BaseException as error:
                if not any(error is skip_error for skip_error in skip_errors):
                    raise
            else:
                self.completed_count += 1

    def _run_case(
        self, function: Any, instance: Any, fixtures: dict[str, Fixture], names: list[str], values: dict[str, Any]
    ) -> None:
        def call_with_fixtures(target: Any, **known_values: Any) -> Any:
            return target(
                **{
                    name: known_values[name] if name in known_values else get_value(name)
                    for name in _list_required_arguments(target)
                }
            )

        def get_value(name: str) -> Any:
            if name in values:
                return values[name]
            if name not in fixtures:
                if name not in _BUILTIN_FIXTURES:
                    raise_unsupported(f"the fixture {name}")
                return values.setdefault(name, _BUILTIN_FIXTURES[name](cleanup))
            fixture = fixtures[name]
            is_shared = fixture.scope != "function" and fixture.params is None
            cache, stack = (self._shared_values, self._shared_cleanup) if is_shared else (values, cleanup)
            key: Any = (fixture.function, type(instance) if fixture.scope == "class" else None)
            if key not in cache:
                request = types.SimpleNamespace(param=values.get(f"{name}.param"), addfinalizer=stack.callback)
                result = call_with_fixtures(fixture.function, self=instance, request=request)
                if inspect.isgeneratorfunction(fixture.function):
                    stack.callback(next, result, None)
                    result = next(result)
                cache[key] = result
            return cache[key]

        owner, level = (sys.modules["__main__"], "function") if instance is None else (instance, "method")
        with contextlib.ExitStack() as cleanup, _call_hooks(owner, level, function):
            for name in names:
                get_value(name)
            call_with_fixtures(function if instance is None else getattr(instance, function.__name__))
