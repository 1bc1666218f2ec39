"""Token providers for SASL/OAUTHBEARER. Tokens come from the client credentials grant or from a command."""

import asyncio
import base64
import http.client
import json
import logging
import re
import shlex
import subprocess
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from typing import NamedTuple

import aiokafka.abc
import kafka.net.sasl.oauth
import msgspec

from ...schemas.errors import UserError
from ...schemas.settings.pipeline import KafkaSettings

log = logging.getLogger(__name__)

_FETCH_TIMEOUT_S = 20
_DEFAULT_LIFETIME_S = 60.0  # for an opaque token with no stated expiry
_REFRESH_FRACTION = 0.5  # kafka-python reauthenticates at 85% of a session, and must then get a newer token
_RETRY_DELAY_S = 5.0
_MAX_RESPONSE_BYTES = 1 << 20
_TOKEN_PATTERN = re.compile(r"[!-~]+")
_LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")


class _TokenResponse(msgspec.Struct):
    access_token: str
    expires_in: float | None = None


class _CachedToken(NamedTuple):
    value: str
    refresh_at: float


class TokenProvider(kafka.net.sasl.oauth.AbstractTokenProvider):
    """A thread-safe token cache for kafka-python. The constructor raises `UserError` if it cannot fetch a token.

    `credentials` is the client ID and secret, or None if `settings.oauth_token_command` is set.
    """

    def __init__(self, settings: KafkaSettings, credentials: tuple[str, str] | None) -> None:
        self._settings = settings
        self._credentials = credentials
        self._lock = threading.Lock()
        self._token = self._fetch_token()

    def token(self) -> str:  # pyright: ignore[reportIncompatibleMethodOverride]
        """Return the cached token, refreshing it after half of its lifetime.

        If the refresh fails, return the previous token. It may still be valid, and otherwise the client reconnects.
        """
        with self._lock:
            if time.time() >= self._token.refresh_at:
                try:
                    self._token = self._fetch_token()
                except UserError as error:
                    log.warning("The Kafka token was not refreshed: %s", error)
                    self._token = self._token._replace(refresh_at=time.time() + _RETRY_DELAY_S)
            return self._token.value

    def extensions(self) -> dict[str, str]:
        return self._settings.oauth_extensions or {}

    def _fetch_token(self) -> _CachedToken:
        requested_at = time.time()
        if self._credentials:
            response = _request_token(self._settings, self._credentials)
        else:
            response = _run_token_command(self._settings.oauth_token_command or "")
        if not _TOKEN_PATTERN.fullmatch(response.access_token):
            raise UserError("the Kafka token is empty or contains whitespace: its source must return only the token")
        lifetime_s = response.expires_in or _read_jwt_lifetime(response.access_token) or _DEFAULT_LIFETIME_S
        return _CachedToken(response.access_token, requested_at + _REFRESH_FRACTION * lifetime_s)


class AsyncTokenProvider(aiokafka.abc.AbstractTokenProvider):
    """Adapts a `TokenProvider` to aiokafka and Faust, without blocking the event loop during a refresh."""

    def __init__(self, provider: TokenProvider) -> None:
        self._provider = provider

    async def token(self) -> str:  # pyright: ignore[reportIncompatibleMethodOverride]
        return await asyncio.to_thread(self._provider.token)

    def extensions(self) -> dict[str, str]:
        return self._provider.extensions()


def _request_token(settings: KafkaSettings, credentials: tuple[str, str]) -> _TokenResponse:
    """Perform the client credentials grant. Errors omit the response body, which may echo the secret."""
    url = settings.oauth_token_url or ""
    form = {"grant_type": "client_credentials"} | ({"scope": settings.oauth_scope} if settings.oauth_scope else {})
    basic_credentials = ":".join(map(urllib.parse.quote_plus, credentials))
    try:
        url_parts = urllib.parse.urlsplit(url)
        if url_parts.scheme != "https" and not (url_parts.scheme == "http" and url_parts.hostname in _LOOPBACK_HOSTS):
            raise UserError("kafka.oauth_token_url must start with https://, because it receives the client secret")
        request = urllib.request.Request(url, urllib.parse.urlencode(form).encode())
        request.add_unredirected_header(
            "Authorization", f"Basic {base64.b64encode(basic_credentials.encode()).decode()}"
        )
        # With http://, a proxy would receive the client secret in plain text, although the endpoint is on loopback.
        proxy_handler = urllib.request.ProxyHandler({} if url_parts.hostname in _LOOPBACK_HOSTS else None)
        with urllib.request.build_opener(proxy_handler).open(request, timeout=_FETCH_TIMEOUT_S) as response:
            return msgspec.json.decode(response.read(_MAX_RESPONSE_BYTES), type=_TokenResponse, strict=False)
    except urllib.error.HTTPError as error:
        error.close()
        raise UserError(
            f"{url} returned HTTP {error.code}; check kafka.sasl_username, kafka.oauth_scope "
            f"and the client secret in ${settings.sasl_password_env}"
        ) from None
    except (OSError, ValueError, http.client.HTTPException, msgspec.DecodeError) as error:
        raise UserError(f"{url} returned no token ({error}); check kafka.oauth_token_url") from None


def _run_token_command(command: str) -> _TokenResponse:
    """Run `command` without a shell. Errors omit its arguments and output, which may contain secrets."""
    try:
        result = subprocess.run(
            shlex.split(command), stdin=subprocess.DEVNULL, capture_output=True, timeout=_FETCH_TIMEOUT_S
        )
    except subprocess.TimeoutExpired:
        raise UserError(f"kafka.oauth_token_command did not finish within {_FETCH_TIMEOUT_S} s") from None
    except (OSError, ValueError) as error:
        raise UserError(f"kafka.oauth_token_command cannot be run: {error}") from None
    if result.returncode:
        raise UserError(f"kafka.oauth_token_command exited with code {result.returncode}; run it to see its error")
    return _TokenResponse(result.stdout.decode(errors="replace").strip())


def _read_jwt_lifetime(token: str) -> float | None:
    """Return the seconds until the `exp` claim, or None if `token` is not a JWT with that claim."""
    try:
        return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["exp"] - time.time()
    except ValueError, LookupError, TypeError:
        return None
