"""Finds unused TCP ports for the servers that tests and benchmarks start."""

import contextlib
import socket


def find_free_ports(count):
    """Return `count` distinct loopback ports that are currently free."""
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
