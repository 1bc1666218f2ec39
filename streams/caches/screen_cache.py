"""A snapshot of SCREEN's index in the home directory, so that a restart need not index every statement again.

Problems that the snapshot lacks are read from the lake, so a missing or corrupt file only slows the start.
"""

import asyncio
import zlib
from contextlib import suppress
from importlib.metadata import version

from ...infra.files import write_atomically
from ...infra.lake import Lake
from ...processors.screening import NORMAL_FORM_VERSION, Screen
from ...schemas.settings import Settings
from ...schemas.text import compute_hash

_SAVE_INTERVAL_S = 300
_MIN_UNSAVED_PROBLEMS = 20_000  # indexing this many again takes about a second
_CHECKSUM_BYTES = 4


class ScreenCache:
    def __init__(self, settings: Settings, lake: Lake) -> None:
        self._settings = settings
        self._path = settings.home_path / "screen.cache"
        # The salt makes a file from another lake or another release fail its checksum.
        table_id = lake.open_table("problems").metadata().id
        self._salt = zlib.crc32(compute_hash(table_id, version("funicular"), NORMAL_FORM_VERSION).encode())
        self._saved_problem_count = 0

    def load_screen(self) -> Screen:
        """Return the saved screen, or an empty one if there is no valid file. Blocks."""
        screen = Screen(self._settings.screening)
        with suppress(OSError), self._path.open("rb") as file:
            checksum, state = file.read(_CHECKSUM_BYTES), file.read()
            if checksum == self._compute_checksum(state):
                screen.restore_state(state)
        self._saved_problem_count = len(screen)
        return screen

    async def save_periodically(self, screen: Screen) -> None:
        while True:
            if len(screen) - self._saved_problem_count >= _MIN_UNSAVED_PROBLEMS:
                self._saved_problem_count = len(screen)
                await asyncio.to_thread(self._save_state, screen.serialize_state())
            await asyncio.sleep(_SAVE_INTERVAL_S)

    def _save_state(self, state: bytes) -> None:
        # The cache is optional, so a failed write, such as on a full disk, must not stop the stage.
        with suppress(OSError), write_atomically(self._path, self._path.with_suffix(".draft")) as file:
            file.writelines((self._compute_checksum(state), state))

    def _compute_checksum(self, state: bytes) -> bytes:
        return zlib.crc32(state, self._salt).to_bytes(_CHECKSUM_BYTES)
