"""Requests between the two instances. Each message is a request or the reply to the innermost open request."""

import copy
import operator
import types
from collections.abc import Callable
from typing import Any

from .codec import Codec

_CLASS_OPERATIONS = {"call": operator.call, "getitem": operator.getitem, "iter": iter, "len": len}
_RETURN, _RAISE = "return", "raise"


def _call_special(target: Any, owner: type, name: str, args: tuple[Any, ...], kwargs: Any) -> Any:
    return _bind_member(owner, name, target, type(target))(*args, **dict(kwargs))


def _call_class(target: type, name: str, args: tuple[Any, ...], kwargs: Any) -> Any:
    return _CLASS_OPERATIONS[name](target, *args, **dict(kwargs))


def _bind_member(owner: type, name: str, instance: Any, cls: type) -> Any:
    member = vars(owner)[name]
    return type(member).__get__(member, instance, cls) if hasattr(type(member), "__get__") else member


def _create_subclass(name: str, bases: tuple[type, ...], members: Any, kwargs: Any) -> type:
    return types.new_class(
        name, bases, dict(kwargs), lambda namespace: namespace.update(members, __module__="solution")
    )


class Connection:
    """One instance's end of the connection. `exchange` sends a message and returns the next one."""

    def __init__(self, exchange: Callable[[str], str], *, is_trusted: bool) -> None:
        self._exchange = exchange
        self.codec = Codec(self, is_trusted=is_trusted)
        self.operations: dict[str, Callable[..., Any]] = {
            "get_attribute": getattr,
            "set_attribute": setattr,
            "delete_attribute": delattr,
            "call_special": _call_special,
            "call_class": _call_class,
            "copy": lambda target, is_deep: copy.deepcopy(target) if is_deep else copy.copy(target),
            "bind_member": _bind_member,
            "create_subclass": _create_subclass,
        }

    def send_request(self, operation: str, *arguments: Any) -> Any:
        """Run `operation` in the other instance, and return its result or raise its exception."""
        return self.serve_until_reply(self.codec.encode_message((operation, *arguments)))

    def serve_until_reply(self, message: str) -> Any:
        """Send `message`, and serve the other instance's requests until it replies."""
        while True:
            body, is_synchronizing = self.codec.decode_message(self._exchange(message))
            if body[0] == _RETURN:
                return body[1]
            if body[0] == _RAISE:
                self.receive_error(*body[1:])
                raise body[1]
            was_synchronizing, self.codec.is_synchronizing = self.codec.is_synchronizing, is_synchronizing
            try:
                result = self.run_operation(*body)
                body.clear()  # so that the reply can release the arguments
                message = self.codec.encode_message((_RETURN, result))
                del result
            except BaseException as error:
                message = self.codec.encode_message((_RAISE, error, *self.describe_error(error)))
            finally:
                self.codec.is_synchronizing = was_synchronizing

    def run_operation(self, operation: str, *arguments: Any) -> Any:
        return self.operations[operation](*arguments)

    def describe_error(self, error: BaseException) -> tuple[Any, ...]:
        """Return the `details` argument for the peer's `receive_error`."""
        return ()

    def receive_error(self, error: BaseException, *details: Any) -> None:
        """Handle an exception from the peer before it is raised here. Subclasses override this hook."""
