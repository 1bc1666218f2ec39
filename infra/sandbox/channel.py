"""A message channel between the threads of two WebAssembly instances, which send alternately."""

from queue import SimpleQueue

import wasmtime

DISCONNECTED_ERROR = "there is no other instance to exchange messages with"


class Endpoint:
    """One instance's end of a channel. `peer` is None unless `create_endpoints` connected it."""

    def __init__(self) -> None:
        self.peer: Endpoint | None = None
        self.has_turn = True
        self.is_disconnected = False
        self._inbox: SimpleQueue[str | None] = SimpleQueue()

    def exchange_message(self, message: str) -> str:
        """Send `message` if `has_turn` is set, and return the peer's next message.

        Raise `WasmtimeError`, which traps the calling instance, if there is no peer or the peer is closed.
        """
        reply = None
        if self.peer:
            if self.has_turn:
                self.peer._inbox.put(message)
            reply, self.has_turn = self._inbox.get(), True
        if reply is None:
            self.is_disconnected = True
            raise wasmtime.WasmtimeError(DISCONNECTED_ERROR)
        return reply

    def close(self) -> None:
        if self.peer:
            self.peer._inbox.put(None)


def create_endpoints() -> tuple[Endpoint, Endpoint]:
    """Return two connected endpoints. The first one sends the first message."""
    first, second = Endpoint(), Endpoint()
    first.peer, second.peer, second.has_turn = second, first, False
    return first, second
