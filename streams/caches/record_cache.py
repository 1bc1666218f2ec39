"""An in-memory cache of Kafka record values, bounded in bytes."""

from collections import OrderedDict

_ENTRY_OVERHEAD_BYTES = 200  # the key, the object headers and the dictionary entry


class RecordCache:
    """Maps record keys to values, and evicts the least recently used once they exceed `max_bytes`."""

    def __init__(self, max_bytes: int) -> None:
        self._available_bytes = max_bytes
        self._values: OrderedDict[bytes, bytes] = OrderedDict()

    def get_value(self, key: bytes) -> bytes | None:
        if (value := self._values.get(key)) is not None:
            self._values.move_to_end(key)
        return value

    def set_value(self, key: bytes, value: bytes) -> None:
        if key in self._values:
            self._remove_key(key)
        self._values[key] = value
        self._available_bytes -= len(value) + _ENTRY_OVERHEAD_BYTES
        while self._available_bytes < 0:
            self._remove_key(next(iter(self._values)))

    def _remove_key(self, key: bytes) -> None:
        self._available_bytes += len(self._values.pop(key)) + _ENTRY_OVERHEAD_BYTES
