"""The feed's URL and bearer token. The token is kept out of every `repr`, pickle and error message."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..schemas.errors import UserError
from ..schemas.feed_access import TOKEN_FILE_NAME, TOKEN_VARIABLE, URL_FILE_NAME, validate_token

URL_VARIABLE = "FUNICULAR_FEED_URL"

PathLike = str | os.PathLike[str]


class FeedStoppedError(UserError):
    """The home directory exists and has no URL file, as while its factory restarts."""


class FeedAddress:
    """Resolves the URL and the token from an argument, else an environment variable, else a file in `home`.

    The files are read on each use, because a restarted factory may change them. A pickled copy has no token, so
    another process needs the file or the environment variable.
    """

    def __init__(self, url: str | None, token: str | None, token_file: PathLike | None, home: PathLike | None) -> None:
        self._home = Path(home or os.environ.get("FUNICULAR_HOME") or ".funicular").expanduser().absolute()
        self._token = token
        self._token_file = Path(token_file).expanduser().absolute() if token_file else None
        url = url or os.environ.get(URL_VARIABLE)
        self._is_url_from_home = not url
        self._url = _validate_url(url) if url else None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_token": None}

    def __deepcopy__(self, memo: dict[int, Any]) -> "FeedAddress":
        return self  # a copy made through `__getstate__` would lose the token

    def read_url(self) -> str:
        """Return the URL, which is the last known one while the factory is stopped. Raise `UserError` if none is."""
        url_path = self._home / URL_FILE_NAME
        if self._is_url_from_home:
            with suppress(OSError):
                self._url = _validate_url(_read_line(url_path))
        if self._url is None:
            error_type = FeedStoppedError if self._home.is_dir() else UserError
            raise error_type(
                f"no feed is running, since {url_path} is missing: start `funicular run --student trainer`, "
                f"or set {URL_VARIABLE} to the feed's URL"
            )
        return self._url

    def read_token(self) -> str:
        """Return the token. Raise `UserError` if there is none, or if it is not a valid header value."""
        if self._token:
            return validate_token(self._token, "`token`")
        if not self._token_file and (token := os.environ.get(TOKEN_VARIABLE)):
            return validate_token(token, TOKEN_VARIABLE)
        token_path = self._token_file or self._home / TOKEN_FILE_NAME
        try:
            return validate_token(_read_line(token_path), token_path)
        except OSError as error:
            raise UserError(
                f"cannot read the feed token from {token_path}: {error.strerror}. Set {TOKEN_VARIABLE}, or pass "
                f"`token_file`, the path of {TOKEN_FILE_NAME} in the factory's home"
            ) from None


def _read_line(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace").strip()


def _validate_url(url: str) -> str:
    """Return `url` without a trailing slash. The error omits it, because it might contain credentials."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not (is_valid and url.isprintable()) or any(character in url for character in "@?# "):
        raise UserError(
            "the feed's URL must be http or https, with no credentials or query, such as http://127.0.0.1:8470"
        )
    return url.rstrip("/")
