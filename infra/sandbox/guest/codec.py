"""Encodes and decodes the JSON messages between the program's instance and the tests' instance.

A value is a JSON scalar, or a list whose first item is a tag. Decoding builds only the types in `values` and proxies,
so a message cannot make its receiver run code of the sender's choice.
"""

import json
import sys
import types
from itertools import count
from typing import Any

from .containers import SharedContainers
from .proxies import Peer, ProxyClass, create_proxy_class, describe_class
from .values import (
    CONTAINER_CODECS,
    CONTAINER_TYPES,
    DATA_BASES,
    IMMUTABLE_BASES,
    JSON_SCALARS,
    VALUE_CODECS,
    VALUE_TYPES,
    get_data_base,
    get_library_name,
    get_value_index,
    is_allowlisted_class,
)

VALUE, CONTAINER, HANDLE, OBJECT, LIBRARY, MODULE, EXCEPTION = range(7)

_INTERPRETER_TYPES = (types.FrameType, types.CodeType, types.TracebackType, types.CellType)
_encode_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Codec:
    """One instance's encoder, decoder and handle tables.

    `is_trusted` is True in the tests' instance. It can send any library object by name, but accepts a name only if
    `is_allowlisted_class` is true of the object.
    """

    def __init__(self, peer: Peer, *, is_trusted: bool) -> None:
        self._peer = peer
        self._is_trusted = is_trusted
        self._new_handles = count(is_trusted, 2)  # odd in the tests' instance, even in the program's
        self._objects: dict[int, Any] = {}  # exported objects and proxies, by handle
        self._handles: dict[int, int] = {}  # maps id(object) to its handle
        self._containers = SharedContainers()
        self._unsent_classes: list[list[Any]] = []
        # Whether messages include container mutations. False during decoding, because hashing a proxy key sends a
        # request, which must not include partially written containers.
        self.is_synchronizing = True

    def is_exported(self, value: Any) -> bool:
        """Return whether `value` belongs to this instance, and has been sent to the peer as a handle."""
        handle = self._handles.get(id(value))
        return handle is not None and handle % 2 == self._is_trusted

    def encode_message(self, body: tuple[Any, ...]) -> str:
        encoded_body = self._encode_values(body)
        if self.is_synchronizing:
            self._containers.find_mutations()
        contents = [[handle, self._encode_values(items)] for handle, items in self._containers.pop_unsent()]
        removed_handles = self._containers.remove_unreferenced() if self.is_synchronizing else []
        classes, self._unsent_classes = self._unsent_classes, []
        return _encode_json([self.is_synchronizing, classes, encoded_body, contents, removed_handles])

    def decode_message(self, message: str) -> tuple[list[Any], bool]:
        """Return the message's body, and whether its sender is synchronizing containers."""
        is_sender_synchronizing, classes, encoded_body, contents, removed_handles = json.loads(message)
        was_synchronizing, self.is_synchronizing = self.is_synchronizing, False
        try:
            for handle, bases, *description in classes:
                self._add_proxy_class(handle, self._decode_values(bases), description)
            body = self._decode_values(encoded_body)
            for handle, items in contents:
                self._containers.write_contents(handle, self._decode_values(items))
            for handle in removed_handles:
                self._containers.remove_container(handle)
        finally:
            self.is_synchronizing = was_synchronizing
        return body, bool(is_sender_synchronizing)

    def _encode_values(self, values: Any) -> list[Any]:
        return [value if type(value) in JSON_SCALARS else self._encode_value(value) for value in values]

    def _encode_value(self, value: Any) -> list[Any]:
        cls = type(value)
        if cls in CONTAINER_CODECS:
            if (handle := self._containers.get_handle(value)) is None:
                self._containers.add_container(handle := next(self._new_handles), value, is_local=True)
            return [CONTAINER, handle, CONTAINER_TYPES.index(cls)]
        if (index := get_value_index(cls)) is not None:
            return [VALUE, index, *self._encode_values(VALUE_CODECS[VALUE_TYPES[index]].split(value))]
        if issubclass(cls, type) and cls is not ProxyClass:
            name = get_library_name(value) if self._is_trusted or is_allowlisted_class(value) else None
            return [LIBRARY, *name] if name else self._encode_class(value)
        if id(value) in self._handles:
            return [HANDLE, self._handles[id(value)]]
        if issubclass(cls, BaseException) and is_allowlisted_class(cls):
            return self._encode_exception(value)
        if self._is_trusted:
            if cls in _INTERPRETER_TYPES:
                raise TypeError(f"the program may not access a {cls.__name__} object of the tests")
            if issubclass(cls, types.ModuleType):
                return [MODULE, value.__name__]
            if cls in (types.FunctionType, types.BuiltinFunctionType) and (name := get_library_name(value)):
                return [LIBRARY, *name]
        return self._encode_object(value)

    def _encode_exception(self, error: Any) -> list[Any]:
        arguments = (error.message, error.exceptions) if isinstance(error, BaseExceptionGroup) else error.args
        attributes = tuple(item for item in vars(error).items() if not item[0].startswith("_"))
        return [EXCEPTION, *self._encode_values((type(error), arguments, attributes, error.__cause__))]

    def _encode_object(self, value: Any) -> list[Any]:
        encoded_class, base, state = self._encode_class(type(value)), get_data_base(type(value)), None
        if base in IMMUTABLE_BASES:
            state = IMMUTABLE_BASES[base](value)
        elif isinstance(value, BaseException):
            state = (value.args, value.__cause__)
        [encoded_state] = self._encode_values([state])
        handle = self._register_object(next(self._new_handles), value)
        if base in CONTAINER_CODECS:
            self._containers.add_container(handle, value, is_local=True)
        return [OBJECT, handle, encoded_class, encoded_state]

    def _encode_class(self, cls: type) -> list[Any]:
        if id(cls) not in self._handles:
            bases = [
                self._encode_value(base) if _is_shared_base(base) else self._encode_class(base)
                for base in cls.__bases__
            ]
            handle = self._register_object(next(self._new_handles), cls)
            self._unsent_classes.append([handle, bases, *describe_class(cls)])
        return [HANDLE, self._handles[id(cls)]]

    def _register_object(self, handle: int, value: Any) -> int:
        self._objects[handle], self._handles[id(value)] = value, handle
        return handle

    def _decode_values(self, values: list[Any]) -> list[Any]:
        return [self._decode_value(*value) if type(value) is list else value for value in values]

    def _decode_value(self, tag: int, key: Any, *fields: Any) -> Any:
        if tag == VALUE:
            return VALUE_CODECS[VALUE_TYPES[key]].build(*self._decode_values(list(fields)))
        if tag == CONTAINER:
            if (container := self._containers.get_container(key)) is None:
                container = CONTAINER_TYPES[fields[0]]()
                self._containers.add_container(self._check_new_handle(key), container, is_local=False)
            return container
        if tag == HANDLE:
            return self._objects[key]
        if tag == OBJECT:
            return self._add_proxy(key, *self._decode_values(list(fields)))
        if tag == EXCEPTION:
            return _build_exception(*self._decode_values([key, *fields]))
        value = sys.modules[key] if tag == MODULE else vars(sys.modules[key])[fields[0]]
        if self._is_trusted and not is_allowlisted_class(value):
            raise TypeError(f"the program may not reference an object in the tests' module {key}")
        return value

    def _check_new_handle(self, handle: int) -> int:
        if handle % 2 == self._is_trusted or handle in self._objects:
            raise ValueError(f"handle {handle} is already in use, or belongs to the receiver")
        return handle

    def _add_proxy_class(self, handle: int, bases: list[Any], description: list[Any]) -> None:
        # The receiver's own classes are excluded, so that a proxy never inherits their code.
        bases = [base for base in bases if type(base) is ProxyClass or _is_shared_base(base)]
        self._register_object(
            self._check_new_handle(handle), create_proxy_class(self._peer, tuple(bases), *description)
        )

    def _add_proxy(self, handle: int, cls: Any, state: Any) -> Any:
        if type(cls) is not ProxyClass:
            raise TypeError("the class of a proxy must be a ProxyClass")
        base = get_data_base(cls)
        if issubclass(cls, BaseException):
            base = next(owner for owner in cls.__mro__ if owner.__module__ == "builtins")
            proxy = base.__new__(cls)  # pyright: ignore[reportCallIssue]
            proxy.args, proxy.__cause__ = state
        else:
            proxy = base.__new__(cls, state) if base in IMMUTABLE_BASES else (base or object).__new__(cls)
        self._register_object(self._check_new_handle(handle), proxy)
        if base in CONTAINER_CODECS:
            self._containers.add_container(handle, proxy, is_local=False)
        return proxy


def _is_shared_base(cls: Any) -> bool:
    """Return whether a proxy class inherits from `cls` itself, and not from a proxy for it."""
    return cls is object or cls in DATA_BASES or (is_allowlisted_class(cls) and issubclass(cls, BaseException))


def _build_exception(cls: Any, arguments: tuple[Any, ...], attributes: Any, cause: Any) -> BaseException:
    if not (is_allowlisted_class(cls) and issubclass(cls, BaseException)):
        raise TypeError("only exceptions of library classes can be copied between instances")
    # Bypass a constructor that is written in Python, because its parameters may differ from `error.args`.
    error = cls(*arguments) if cls.__module__ == "builtins" else cls.__new__(cls)
    error.args = arguments
    vars(error).update(attributes)
    if cause is not None:
        error.__cause__ = cause
    return error
