"""The module that tests import as `pytest`: the part of its API that needs no files or plug-ins."""

import errno
import re
import types
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, NoReturn

_NUMBER_TYPES = (int, float, complex, Fraction, Decimal)

# `skip` records its exceptions, so that a program cannot skip a test by raising one of the same class.
skip_errors: list[BaseException] = []


class Failed(BaseException):
    """A failed check. It is not an `Exception`, so `raises(Exception)` does not catch it."""


class Mark(NamedTuple):
    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and not kwargs and isinstance(args[0], types.FunctionType | type):
            target: Any = args[0]
            target.pytestmark = [*get_marks(target), self]
            return target
        return Mark(self.name, (*self.args, *args), self.kwargs | kwargs)


def get_marks(owner: Any) -> list[Mark]:
    """Return the marks of a module, class or function, without inherited ones. `pytestmark` may be a single mark."""
    marks = getattr(owner, "__dict__", {}).get("pytestmark", ())
    return [marks] if isinstance(marks, Mark) else list(marks)


class _MarkGenerator:
    def __getattr__(self, name: str) -> Mark:
        return Mark(name, (), {})


class Parameters(NamedTuple):
    values: tuple[Any, ...]
    marks: list[Mark]


class Fixture(NamedTuple):
    function: Callable[..., Any]
    scope: str
    params: Any
    autouse: bool
    name: str


mark = _MarkGenerator()


def param(*values: Any, marks: Any = (), id: str | None = None) -> Parameters:
    return Parameters(values, [marks] if isinstance(marks, Mark) else list(marks))


def fixture(
    function: Any = None, *, scope: str = "function", params: Any = None, autouse: bool = False, **options: Any
) -> Any:
    def create_fixture(function: Any) -> Fixture:
        return Fixture(function, scope, params, autouse, options.get("name") or function.__name__)

    return create_fixture(function) if function else create_fixture


def fail(reason: str = "", **_: Any) -> NoReturn:
    raise Failed(reason)


def skip(reason: str = "", **_: Any) -> NoReturn:
    skip_errors.append(error := Failed(reason))
    raise error


def main(*_: Any, **__: Any) -> int:
    """Do nothing: the collected tests run after the module, whether or not it calls this function."""
    return 0


class _RaisesContext:
    def __init__(self, expected_type: Any, match: Any) -> None:
        self._expected_type = expected_type
        self._pattern = match

    def __enter__(self) -> "_RaisesContext":
        return self

    def __exit__(self, error_type: Any, error: Any, _: Any) -> bool:
        if error is None:
            fail(f"DID NOT RAISE {self._expected_type}")
        if not isinstance(error, self._expected_type):
            return False
        self.type, self.value, self.typename = error_type, error, error_type.__name__
        return self._pattern is None or self.match(self._pattern)

    def match(self, pattern: Any) -> bool:
        if not re.search(pattern, str(self.value)):
            fail(f"the pattern {pattern!r} does not match {str(self.value)!r}")
        return True


def raises(expected_exception: Any, *args: Any, **kwargs: Any) -> _RaisesContext:
    if not args:
        return _RaisesContext(expected_exception, kwargs.get("match"))
    with _RaisesContext(expected_exception, None) as context:
        args[0](*args[1:], **kwargs)
    return context


class approx:
    """Equals a number, or a list, tuple or dict of numbers, within pytest's tolerances."""

    def __init__(self, expected: Any, rel: Any = None, abs: Any = None, nan_ok: bool = False) -> None:
        self._expected = expected
        self._relative_tolerance = (1e-6 if abs is None else 0) if rel is None else float(rel)
        self._absolute_tolerance = 1e-12 if abs is None else float(abs)
        self._is_nan_equal = nan_ok

    def __eq__(self, actual: object) -> bool:
        return self._is_close(actual, self._expected)

    def __repr__(self) -> str:
        return f"approx({self._expected!r})"

    def _is_close(self, actual: Any, expected: Any) -> bool:
        if isinstance(expected, Mapping):
            has_same_keys = isinstance(actual, Mapping) and actual.keys() == expected.keys()
            return has_same_keys and all(self._is_close(actual[key], expected[key]) for key in expected)
        if isinstance(expected, list | tuple):
            has_same_length = isinstance(actual, list | tuple) and len(actual) == len(expected)
            return has_same_length and all(map(self._is_close, actual, expected))
        if actual == expected:
            return True
        if not (isinstance(actual, _NUMBER_TYPES) and isinstance(expected, _NUMBER_TYPES)):
            return False
        if expected != expected:
            return self._is_nan_equal and actual != actual
        magnitude = abs(complex(expected))
        tolerance = max(self._relative_tolerance * magnitude, self._absolute_tolerance)
        return magnitude != float("inf") and abs(complex(actual) - complex(expected)) <= tolerance


def raise_unsupported(feature: str) -> NoReturn:
    """Raise the error that makes a run a sandbox fault, and not a failure of the program."""
    raise OSError(errno.ENOTSUP, f"{feature} is not supported in the sandbox")


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    raise_unsupported(f"pytest.{name}")
