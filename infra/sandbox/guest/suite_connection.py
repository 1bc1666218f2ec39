"""The tests' end of the connection: restricts the program's access to test objects, and records delegated checks."""

import sys
from collections.abc import Callable
from typing import Any

from .connection import Connection
from .proxies import BINARY_METHODS, SPECIAL_METHODS, is_dunder, is_proxy

TESTS_FILE, PRELUDE_FILE = "<tests>", "<prelude>"

_PROGRAM_OPERATIONS = ("get_attribute", "set_attribute", "delete_attribute", "call_special", "call_class", "copy")
_METADATA_ATTRIBUTES = frozenset({"__name__", "__qualname__", "__doc__", "__module__"})
_TRAVERSING_METHODS = frozenset({"format", "format_map", "configure_mock"})  # each follows a dotted attribute path
# Tests call these on a result to check it, as in `f(x).startswith("a")`.
_CHECKING_METHODS = frozenset(name for cls in (str, frozenset, int, float) for name in dir(cls)) - {"copy"}
# No correct result equals these values, so they detect an `__eq__` that always returns True.
_SENTINELS = (-918273645546372819, -9182736455.46372, "-918273645546372819", (-918273645546372819,))


class SuiteConnection(Connection):
    """Checks each request from the program, and records `delegated_sites`.

    A delegated site is a bytecode instruction of the tests whose result the program's code computes: an operator
    between a program object and the tests' data, or a program method with the name of a built-in type's method.
    Such code could force a pass, so the host accepts only the sites that the reference program also delegates.
    """

    def __init__(self, exchange: Callable[[str], str]) -> None:
        super().__init__(exchange, is_trusted=True)
        self.delegated_sites: set[str] = set()
        self.program_exits: list[BaseException] = []
        self.last_error: tuple[BaseException, str] | None = None  # (exception, location in the program)
        self.has_sandbox_limitation = False
        self._classes_with_valid_equality: set[type] = set()

    def send_request(self, operation: str, *arguments: Any) -> Any:
        method = arguments[2] if operation == "call_special" else None
        try:
            result = super().send_request(operation, *arguments)
        except StopIteration:
            if method != "__next__":  # StopIteration would silently end a test loop over `map(f, cases)`
                self._record_site()
            raise
        if method in BINARY_METHODS and result is not NotImplemented:
            self._check_operator(arguments[0], arguments[1], arguments[2], arguments[3][0], result)
        elif method in ("__len__", "__getitem__") or (
            operation == "get_attribute" and arguments[1] in _CHECKING_METHODS and callable(result)
        ):
            self._record_site()
        return result

    def _check_operator(self, target: Any, owner: type, name: str, operand: Any, result: Any) -> None:
        if name in ("__eq__", "__ne__"):
            means_equal = name == "__eq__"
            if result is (not means_equal):  # any object is unequal to the tests' data by default
                return
            if owner not in self._classes_with_valid_equality:
                if any(self._call_comparison(target, owner, name, sentinel) is means_equal for sentinel in _SENTINELS):
                    raise AssertionError(f"the program's {owner.__name__} object compares equal to arbitrary values")
                self._classes_with_valid_equality.add(owner)
        if not is_proxy(operand):
            self._record_site()

    def _call_comparison(self, target: Any, owner: type, name: str, operand: Any) -> Any:
        try:
            return super().send_request("call_special", target, owner, name, (operand,), ())
        except Exception:  # a correct __eq__ may expect an operand of its own class
            return None

    def _record_site(self) -> None:
        frame: Any = sys._getframe()
        while frame and frame.f_code.co_filename not in (TESTS_FILE, PRELUDE_FILE):
            frame = frame.f_back
        if frame:
            self.delegated_sites.add(f"{frame.f_code.co_filename} line {frame.f_lineno}, offset {frame.f_lasti}")

    def receive_error(self, error: BaseException, *details: Any) -> None:
        is_limitation, location = details
        self.has_sandbox_limitation |= is_limitation is True
        self.last_error = error, str(location)
        if isinstance(error, SystemExit):
            self.program_exits.append(error)

    def run_operation(self, operation: str, *arguments: Any) -> Any:
        target = arguments[0]
        if operation not in _PROGRAM_OPERATIONS or not self.codec.is_exported(target):
            raise TypeError(f"the program may not request {operation} of the tests")
        is_class = isinstance(target, type)
        is_defined_by_tests = (target if is_class else type(target)).__module__ == "__main__"
        if is_class and not is_defined_by_tests:
            raise AttributeError(f"the program may not use the tests' class {target.__name__}")
        if operation == "call_special":
            owner, name = arguments[1:3]
            if is_class or owner not in type(target).__mro__ or name not in SPECIAL_METHODS - {"__init__"}:
                raise TypeError(f"the program may not call {name} on an object of the tests")
        elif operation.endswith("_attribute"):
            _check_attribute(operation, arguments[1], is_defined_by_tests, is_class)
        return super().run_operation(operation, *arguments)


def _check_attribute(operation: str, name: Any, is_defined_by_tests: bool, is_class: bool) -> None:
    """Raise AttributeError if `name` could lead from an object of the tests to their code, globals or frames."""
    if type(name) is not str:
        is_allowed = False
    elif is_dunder(name):
        is_readable = name in _METADATA_ATTRIBUTES or (name == "__dict__" and is_defined_by_tests and not is_class)
        is_allowed = is_readable and operation == "get_attribute"
    else:
        is_allowed = name not in _TRAVERSING_METHODS and (is_defined_by_tests or not name.startswith("_"))
    if not is_allowed:
        raise AttributeError(f"the program may not access {name!r} on an object of the tests")
