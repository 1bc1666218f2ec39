"""Codecs for the types that are passed between instances by value. Every other object is passed as a proxy.

The program chooses the arguments of each constructor here, so none of them may evaluate text.
"""

import array
import datetime
import pathlib
import re
import sys
import types
import uuid
import zoneinfo
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import mpmath
import sympy
from sympy.functions.elementary.piecewise import ExprCondPair

JSON_SCALARS = frozenset({type(None), bool, int, float, str})


class ValueCodec(NamedTuple):
    """Converts a value to a list of constructor arguments, and back."""

    split: Callable[[Any], Any]  # returns the arguments of `build`
    build: Callable[..., Any]


class ContainerCodec(NamedTuple):
    """Reads and replaces the contents of a mutable container, without calling methods that a subclass overrides."""

    read: Callable[[Any], list[Any]]
    write: Callable[[Any, list[Any]], Any]


def _create_fields_codec(cls: type, fields: str) -> tuple[type, ValueCodec]:
    return cls, ValueCodec(lambda value: [getattr(value, name) for name in fields.split()], cls)


def _create_text_codec(cls: type) -> tuple[type, ValueCodec]:
    return cls, ValueCodec(lambda value: [str(value)], cls)


def _create_time_codec(cls: type, fields: str) -> tuple[type, ValueCodec]:
    return cls, ValueCodec(attrgetter("fold", *fields.split()), lambda fold, *arguments: cls(*arguments, fold=fold))


def _split_sympy(value: Any) -> list[Any]:
    if isinstance(value, sympy.MatrixBase):
        return ["Matrix", *map(sympy.Integer, value.shape), *value.flat()]
    if isinstance(type(value), sympy.core.singleton.Singleton):
        return ["S", type(value).__name__]
    if type(value) is sympy.Symbol:
        return ["Symbol", value.name, *value.assumptions0.items()]
    if isinstance(value, sympy.Rational):
        return ["Rational", value.p, value.q]
    if isinstance(value, sympy.Float):
        return ["Float", value._mpf_, value._prec]
    return [type(value).__name__, *value.args]


def _build_sympy(name: str, *arguments: Any) -> Any:
    if name == "Symbol":
        return sympy.Symbol(arguments[0], **dict(arguments[1:]))
    if name == "Rational":
        return sympy.Rational(*map(int, arguments))
    if name == "Float":
        return sympy.Float._new(tuple(map(int, arguments[0])), int(arguments[1]), zero=False)
    if name == "S" and isinstance(singleton := getattr(sympy.S, arguments[0]), sympy.Basic):
        return singleton
    if all(isinstance(argument, sympy.Basic) for argument in arguments):  # sympy would evaluate a string
        if name == "Matrix":
            return sympy.Matrix(arguments[0], arguments[1], arguments[2:])
        if name in _SYMPY_CLASSES:
            return _SYMPY_CLASSES[name](*arguments, **({"evaluate": False} if name in ("Add", "Mul", "Pow") else {}))
    raise TypeError(f"a sympy {name} cannot be copied between the program and its tests")


_SYMPY_CLASSES = {
    cls.__name__: cls
    for cls in (*vars(sympy).values(), ExprCondPair)
    if isinstance(cls, type) and issubclass(cls, sympy.Basic)
}

VALUE_CODECS: dict[type, ValueCodec] = dict(
    [
        (tuple, ValueCodec(list, lambda *items: items)),
        (frozenset, ValueCodec(list, lambda *items: frozenset(items))),
        (bytes, ValueCodec(lambda value: [value.hex()], bytes.fromhex)),
        (type(...), ValueCodec(lambda _: [], lambda: ...)),
        (type(NotImplemented), ValueCodec(lambda _: [], lambda: NotImplemented)),
        (type({}.keys()), ValueCodec(list, lambda *keys: dict.fromkeys(keys).keys())),
        (type({}.values()), ValueCodec(list, lambda *values: dict(enumerate(values)).values())),
        (type({}.items()), ValueCodec(list, lambda *items: dict(items).items())),
        (
            types.MappingProxyType,
            ValueCodec(lambda value: value.items(), lambda *items: types.MappingProxyType(dict(items))),
        ),
        (array.array, ValueCodec(lambda value: [value.typecode, tuple(value)], array.array)),
        (re.Pattern, ValueCodec(attrgetter("pattern", "flags"), re.compile)),
        (mpmath.mpf, ValueCodec(attrgetter("_mpf_"), lambda *parts: mpmath.mp.make_mpf(tuple(map(int, parts))))),
        (sympy.Basic, ValueCodec(_split_sympy, _build_sympy)),
        (datetime.timezone, ValueCodec(lambda value: value.__getinitargs__(), datetime.timezone)),
        _create_fields_codec(complex, "real imag"),
        _create_fields_codec(range, "start stop step"),
        _create_fields_codec(slice, "start stop step"),
        _create_fields_codec(Fraction, "numerator denominator"),
        _create_fields_codec(datetime.date, "year month day"),
        _create_fields_codec(datetime.timedelta, "days seconds microseconds"),
        _create_fields_codec(property, "fget fset fdel"),
        _create_fields_codec(staticmethod, "__func__"),
        _create_fields_codec(classmethod, "__func__"),
        _create_time_codec(datetime.time, "hour minute second microsecond tzinfo"),
        _create_time_codec(datetime.datetime, "year month day hour minute second microsecond tzinfo"),
        *map(_create_text_codec, (Decimal, uuid.UUID, zoneinfo.ZoneInfo, pathlib.PosixPath, pathlib.PurePosixPath)),
    ]
)
VALUE_TYPES = list(VALUE_CODECS)
VALUE_INDEXES = {cls: index for index, cls in enumerate(VALUE_TYPES)}
VALUE_INDEXES |= dict.fromkeys((*_SYMPY_CLASSES.values(), sympy.Matrix), VALUE_INDEXES[sympy.Basic])


def get_value_index(cls: type) -> int | None:
    """Return the index in `VALUE_TYPES` of the codec that copies instances of exactly `cls`, if there is one."""
    return VALUE_INDEXES[sympy.Basic] if isinstance(cls, sympy.core.singleton.Singleton) else VALUE_INDEXES.get(cls)


def _create_mapping_codec(cls: Any) -> ContainerCodec:
    def write_items(mapping: Any, items: list[Any]) -> None:
        cls.clear(mapping)
        for key, value in zip(items[::2], items[1::2], strict=True):
            cls.__setitem__(mapping, key, value)

    return ContainerCodec(lambda mapping: list(chain.from_iterable(cls.items(mapping))), write_items)


_DICT_CODEC = _create_mapping_codec(dict)
_DEFAULT_FACTORY_DESCRIPTOR = vars(defaultdict)["default_factory"]
_MAXLEN_DESCRIPTOR = vars(deque)["maxlen"]

# Each subclass is listed before its base class, because `get_data_base` returns the first match.
CONTAINER_CODECS: dict[type, ContainerCodec] = {
    list: ContainerCodec(list.copy, list.__init__),
    OrderedDict: _create_mapping_codec(OrderedDict),
    Counter: _DICT_CODEC,
    defaultdict: ContainerCodec(
        lambda mapping: [_DEFAULT_FACTORY_DESCRIPTOR.__get__(mapping), *_DICT_CODEC.read(mapping)],
        lambda mapping, items: (
            _DEFAULT_FACTORY_DESCRIPTOR.__set__(mapping, items[0]),
            _DICT_CODEC.write(mapping, items[1:]),
        ),
    ),
    dict: _DICT_CODEC,
    set: ContainerCodec(lambda items: list(set.__iter__(items)), set.__init__),
    bytearray: ContainerCodec(lambda items: list(bytearray.__iter__(items)), bytearray.__init__),
    deque: ContainerCodec(
        lambda queue: [_MAXLEN_DESCRIPTOR.__get__(queue), *deque.__iter__(queue)],
        lambda queue, items: deque.__init__(queue, items[1:], items[0]),
    ),
}
CONTAINER_TYPES = list(CONTAINER_CODECS)

# Each function returns the value of an instance of a subclass, as an instance of exactly the base class.
IMMUTABLE_BASES: dict[type, Callable[[Any], Any]] = {
    int: int.__int__,
    float: float.__float__,
    str: str.__str__,
    bytes: bytes.__bytes__,
    tuple: lambda value: tuple(tuple.__iter__(value)),
    frozenset: lambda value: frozenset(frozenset.__iter__(value)),
}
DATA_BASES = (*CONTAINER_CODECS, *IMMUTABLE_BASES)
_DATA_CLASSES = {object, *JSON_SCALARS, *CONTAINER_CODECS, *VALUE_CODECS} - {sympy.Basic, type(None)}


def get_data_base(cls: type) -> Any:
    """Return the built-in data type that `cls` inherits from, or None."""
    return next((base for base in DATA_BASES if issubclass(cls, base)), None)


def get_library_name(value: Any) -> tuple[str, str] | None:
    """Return the module and name under which both instances have the class or function `value`, or None."""
    module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if isinstance(module, str) and isinstance(name, str) and module not in ("__main__", "solution"):
        return (module, name) if getattr(sys.modules.get(module), "__dict__", {}).get(name) is value else None
    return None


def is_allowlisted_class(value: Any) -> bool:
    """Return whether `value` is a library data or exception class, which the program may send to the tests by name.

    unittest's exceptions are excluded, because raising one skips a test.
    """
    if not isinstance(value, type) or get_library_name(value) is None:
        return False
    return value in _DATA_CLASSES or (issubclass(value, BaseException) and not value.__module__.startswith("unittest"))
