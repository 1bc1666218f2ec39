"""Local classes whose instances forward attribute access and special methods to objects of the other instance."""

import re
import types
from collections.abc import Callable
from typing import Any, Protocol

from .values import get_data_base

_ARITHMETIC = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and xor or"
BINARY_METHODS = frozenset(
    [f"__{prefix}{name}__" for name in _ARITHMETIC.split() for prefix in ("", "r", "i")]
    + [f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "contains")]
)
_OTHER_METHODS = (
    "init call repr str format bytes hash bool len iter next reversed getitem setitem delitem missing enter exit "
    "neg pos abs invert int float complex index round trunc floor ceil get set delete set_name "
    "await aiter anext aenter aexit fspath"
)
SPECIAL_METHODS = BINARY_METHODS | {f"__{name}__" for name in _OTHER_METHODS.split()}

_LOCAL_ATTRIBUTES = frozenset({"__copy__", "__deepcopy__"})
_EXCEPTION_ATTRIBUTES = frozenset(
    {"args", "add_note", "with_traceback", "__cause__", "__context__", "__notes__", "__suppress_context__"}
    | {"__traceback__"}
)
# A proxy for an instance of one of these passes `isinstance`, for tests that check the type of a result.
_REPORTED_CLASSES = {
    f"{cls.__module__}.{cls.__qualname__}": cls
    for cls in (types.GeneratorType, types.FunctionType, types.CoroutineType, re.Match, map, filter, zip)
}


class Peer(Protocol):
    def send_request(self, operation: str, *arguments: Any) -> Any: ...


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def is_proxy(value: Any) -> bool:
    return type(value) is ProxyClass or type(type(value)) is ProxyClass


def _forward_class_operation(name: str) -> Callable[..., Any]:
    def call_remote_class(cls: Any, /, *args: Any, **kwargs: Any) -> Any:
        return cls.__peer__.send_request("call_class", cls, name, args, tuple(kwargs.items()))

    return call_remote_class


class ProxyClass(type):
    """The metaclass of proxy classes. Use `create_proxy_class` to create one.

    A `class` statement that inherits from a proxy creates the subclass in the other instance.
    """

    def __new__(cls, name: str, bases: tuple[Any, ...], namespace: dict[str, Any], **kwargs: Any) -> Any:
        peer = next(base.__peer__ for base in bases if type(base) is ProxyClass)
        members = tuple(item for item in namespace.items() if not is_dunder(item[0]) or item[0] in SPECIAL_METHODS)
        subclass = peer.send_request("create_subclass", name, bases, members, tuple(kwargs.items()))
        if "__classcell__" in namespace:  # for `super()`
            namespace["__classcell__"].cell_contents = subclass
        return subclass

    def __getattribute__(cls, name: str) -> Any:
        if is_dunder(name):
            return super().__getattribute__(name)
        raise AttributeError(name)  # falls back to __getattr__

    def __getattr__(cls, name: str) -> Any:
        return cls.__peer__.send_request("get_attribute", cls, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        cls.__peer__.send_request("set_attribute", cls, name, value)

    def __delattr__(cls, name: str) -> None:
        cls.__peer__.send_request("delete_attribute", cls, name)

    def __bool__(cls) -> bool:
        return True

    __call__ = _forward_class_operation("call")
    __getitem__ = _forward_class_operation("getitem")
    __iter__ = _forward_class_operation("iter")
    __len__ = _forward_class_operation("len")


class _Member:
    """A descriptor for an attribute of a remote class, so that `super()` can resolve the attribute."""

    def __init__(self, peer: Peer, name: str) -> None:
        self._peer, self._name = peer, name

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner = owner

    def __get__(self, instance: Any, owner: type) -> Any:
        return self._peer.send_request("bind_member", self._owner, self._name, instance, owner)


def describe_class(cls: type) -> list[Any]:
    """Return the arguments of `create_proxy_class` that follow `bases`."""
    members = {name: value for name, value in vars(cls).items() if isinstance(name, str)}
    names = [name for name in members if name in SPECIAL_METHODS or not is_dunder(name)]
    disabled_names = [name for name in names if name in SPECIAL_METHODS and members[name] is None]
    docstring = cls.__doc__ if isinstance(cls.__doc__, str) else None
    return [str(cls.__module__), cls.__name__, docstring, names, disabled_names]


def create_proxy_class(
    peer: Peer,
    bases: tuple[type, ...],
    module: str,
    name: str,
    docstring: str | None,
    member_names: list[str],
    disabled_names: list[str],
) -> type:
    """Create a proxy for a remote class. Methods inherited from a built-in data type run on a local copy."""
    reported_class = _REPORTED_CLASSES.get(f"{module}.{name}")

    def forward_special_method(method: str) -> Callable[..., Any]:
        return lambda self, /, *args, **kwargs: peer.send_request(
            "call_special", self, cls, method, args, tuple(kwargs.items())
        )

    def get_attribute(self: Any, attribute: str) -> Any:
        if attribute == "__class__":
            return reported_class or cls
        if attribute in local_names:
            return object.__getattribute__(self, attribute)
        return peer.send_request("get_attribute", self, attribute)

    def set_attribute(self: Any, attribute: str, value: Any) -> None:
        if attribute in local_names:
            object.__setattr__(self, attribute, value)
        else:
            peer.send_request("set_attribute", self, attribute, value)

    namespace: dict[str, Any] = {member: _Member(peer, member) for member in member_names if not is_dunder(member)}
    for method in SPECIAL_METHODS.intersection(member_names):
        namespace[method] = None if method in disabled_names else forward_special_method(method)
    namespace |= {
        "__peer__": peer,
        "__module__": module,
        "__doc__": docstring,
        "__getattribute__": get_attribute,
        "__setattr__": set_attribute,
        "__delattr__": lambda self, attribute: peer.send_request("delete_attribute", self, attribute),
        "__copy__": lambda self: peer.send_request("copy", self, False),
        "__deepcopy__": lambda self, _: peer.send_request("copy", self, True),
    }
    cls = type.__new__(ProxyClass, name, bases, namespace)

    local_names = set(_LOCAL_ATTRIBUTES)
    if issubclass(cls, BaseException):
        local_names |= _EXCEPTION_ATTRIBUTES
    elif base := get_data_base(cls):
        overridden_names = {member for owner in cls.__mro__ if type(owner) is ProxyClass for member in vars(owner)}
        local_names |= {member for member in dir(base) if not is_dunder(member)} - overridden_names
    return cls
