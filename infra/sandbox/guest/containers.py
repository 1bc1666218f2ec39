"""Keeps the two copies of each mutable container equal, so that each instance sees the other's mutations."""

import sys
from collections import deque
from collections.abc import Iterator
from operator import is_
from typing import Any

from .values import CONTAINER_CODECS, get_data_base


class _Entry:
    __slots__ = ("codec", "container", "snapshot")

    def __init__(self, container: Any) -> None:
        self.container = container
        self.codec = CONTAINER_CODECS.get(type(container)) or CONTAINER_CODECS[get_data_base(type(container))]
        self.snapshot: list[Any] = []  # the contents at the last synchronization

    def count_references(self) -> int:
        return sys.getrefcount(self.container)


_UNREFERENCED_COUNT = _Entry([]).count_references()


class SharedContainers:
    """The containers that both instances reference, by handle. An entry is removed when either one releases it."""

    def __init__(self) -> None:
        self._entries: dict[int, _Entry] = {}
        self._handles: dict[int, int] = {}  # maps id(container) to its handle
        self._unsent: deque[int] = deque()

    def get_handle(self, container: Any) -> int | None:
        return self._handles.get(id(container))

    def get_container(self, handle: int) -> Any:
        return entry.container if (entry := self._entries.get(handle)) else None

    def add_container(self, handle: int, container: Any, *, is_local: bool) -> None:
        self._entries[handle] = _Entry(container)
        self._handles[id(container)] = handle
        if is_local:
            self._unsent.append(handle)

    def write_contents(self, handle: int, items: list[Any]) -> None:
        entry = self._entries[handle]
        entry.codec.write(entry.container, items)
        entry.snapshot = entry.codec.read(entry.container)

    def find_mutations(self) -> None:
        """Queue each container whose contents have changed since the last message."""
        unsent = set(self._unsent)
        for handle, entry in self._entries.items():
            if handle not in unsent:
                items = entry.codec.read(entry.container)
                if len(items) != len(entry.snapshot) or not all(map(is_, items, entry.snapshot)):
                    self._unsent.append(handle)

    def pop_unsent(self) -> Iterator[tuple[int, list[Any]]]:
        """Yield the handle and contents of each queued container, including those added during the iteration."""
        while self._unsent:
            handle = self._unsent.popleft()
            entry = self._entries[handle]
            entry.snapshot = entry.codec.read(entry.container)
            yield handle, entry.snapshot

    def remove_unreferenced(self) -> list[int]:
        """Remove the containers that only this table refers to, and return their handles."""
        removed_handles = []
        for handle in list(self._entries):  # removing a container frees those inside it, which were added later
            if self._entries[handle].count_references() <= _UNREFERENCED_COUNT:
                self.remove_container(handle)
                removed_handles.append(handle)
        return removed_handles

    def remove_container(self, handle: int) -> None:
        del self._handles[id(self._entries.pop(handle).container)]
