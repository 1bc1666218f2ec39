"""A mapping that forgets its oldest keys."""

from collections import OrderedDict


class BoundedDict[K, V](OrderedDict[K, V]):
    """Holds the `max_size` keys that were set last."""

    def __init__(self, max_size: int) -> None:
        super().__init__()
        self._max_size = max_size

    def __setitem__(self, key: K, value: V) -> None:
        super().__setitem__(key, value)
        self.move_to_end(key)
        if len(self) > self._max_size:
            self.popitem(last=False)
