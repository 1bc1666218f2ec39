"""The feed's URL and bearer token, which other commands read from the home directory."""

import asyncio
import os
import secrets
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from ...infra.files import write_atomically
from ...infra.locks import lock_file_async
from ...schemas.feed_access import TOKEN_FILE_NAME, TOKEN_VARIABLE, URL_FILE_NAME, validate_token
from ...schemas.settings import Settings

_LOCK_FILE_NAME = "feed.lock"


def load_feed_token(settings: Settings) -> str:
    """Return the token in `TOKEN_VARIABLE`, or else in the home's token file, which is created if it is missing."""
    source, token = TOKEN_VARIABLE, os.environ.get(TOKEN_VARIABLE)
    if not token:
        source = settings.home_path / TOKEN_FILE_NAME
        if not source.exists():
            source.parent.mkdir(parents=True, exist_ok=True)
            # The file has mode 0600. Linking fails if another worker has just created its own token.
            with tempfile.NamedTemporaryFile("w", dir=source.parent) as file, suppress(FileExistsError):
                print(secrets.token_urlsafe(32), file=file, flush=True)
                os.link(file.name, source)
        token = source.read_text(encoding="utf-8-sig", errors="replace")
    return validate_token(token, source)


@asynccontextmanager
async def publish_feed_url(settings: Settings, url: str) -> AsyncIterator[None]:
    """Keep `url` in the home until the context exits. If another worker's URL is there, wait for that worker's exit."""
    task = asyncio.Task(_hold_url_file(settings.home_path, url), loop=asyncio.get_running_loop(), eager_start=True)
    try:
        if not task.done():  # otherwise it has failed, and the `await` below raises its error
            yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def _hold_url_file(home: Path, url: str) -> None:
    """The kernel releases the lock of a killed worker too, so a waiting worker replaces an outdated URL."""
    path = home / URL_FILE_NAME
    async with lock_file_async(home / _LOCK_FILE_NAME, f"{path} names another worker, until that one stops"):
        with write_atomically(path) as file:
            file.write(f"{url}\n".encode())
        try:
            await asyncio.Future()
        finally:
            path.unlink(missing_ok=True)
