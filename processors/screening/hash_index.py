"""A hash table from 64-bit hashes to 32-bit integers, in a fifth of the memory of a dict."""

from array import array
from hashlib import blake2b


def hash_text(text: str) -> int:
    """Return a 64-bit hash of `text` that, unlike the built-in `hash`, is the same in every process."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


class HashIndex:
    """An open-addressing table over two arrays. Values range from 1 to 2**32 - 1, and 0 marks an empty slot."""

    def __init__(self, keys: bytes = bytes(8 * 1024), values: bytes = bytes(4 * 1024), size: int = 0) -> None:
        self._keys, self._values, self._size = array("q", keys), array("I", values), size

    def get_state(self) -> tuple[memoryview, memoryview, int]:
        """Return the constructor arguments that recreate this table."""
        return memoryview(self._keys), memoryview(self._values), self._size

    def get(self, key: int) -> int:
        """Return the value of `key`, or 0 if it is absent."""
        return self._values[self._find_slot(key)]

    def put(self, key: int, value: int) -> int:
        """Set the value of `key`, and return its previous value, or 0 if it was absent."""
        slot = self._find_slot(key)
        previous_value = self._values[slot]
        self._keys[slot], self._values[slot] = key, value
        if not previous_value:
            self._size += 1
            if self._size * 3 > len(self._keys) * 2:
                self._double_capacity()
        return previous_value

    def _find_slot(self, key: int) -> int:
        keys, values = self._keys, self._values
        mask = len(keys) - 1
        slot = key & mask
        while values[slot] and keys[slot] != key:
            slot = (slot + 1) & mask
        return slot

    def _double_capacity(self) -> None:
        entries = zip(self._keys, self._values, strict=True)
        capacity = 2 * len(self._keys)
        self._keys, self._values = array("q", [0]) * capacity, array("I", [0]) * capacity
        for key, value in entries:
            if value:
                slot = self._find_slot(key)
                self._keys[slot], self._values[slot] = key, value
