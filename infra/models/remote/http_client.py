"""Sends HTTP requests to one server, and converts connection failures and error statuses to exceptions."""

import asyncio
import contextlib
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import aiohttp
import msgspec
from yarl import URL

from ....schemas.errors import UserError
from .activity import RequestActivity, ServerActivity
from .address import ServerAddress
from .chat_responses import ResponseParser
from .errors import EndpointError, ErrorCause, parse_retry_after
from .streaming import StreamingPolicy

MAX_BODY_BYTES = 128 << 20
CONNECT_TIMEOUT_S = 5.0
_MAX_ERROR_BYTES = 10_000
_GATEWAY_TIMEOUT_STATUSES = (408, 502, 504, 524)
# A stream is read in batches, with a pause of at most this fraction of its duration between them.
_PAUSE_FRACTION = 0.02
_MIN_PAUSE_S, _MAX_PAUSE_S = 0.005, 0.5
_MAX_PAUSED_CHUNK_BYTES = 32 << 10


class Response(NamedTuple):
    status: int
    body: bytes = b""
    retry_after: str | None = None

    @property
    def text(self) -> str:
        return self.body[:_MAX_ERROR_BYTES].decode(errors="replace")


class HttpClient:
    """Each request raises `EndpointError` if it receives no complete response."""

    def __init__(self, address: ServerAddress, session: aiohttp.ClientSession, timeout_s: float) -> None:
        self.address = address
        self.timeout_s = timeout_s
        self.streaming = StreamingPolicy(timeout_s, is_hosted=address.url.scheme == "https")
        self._session = session
        self.activity = ServerActivity(timeout_s)
        self._chat_url = address.build_url("chat/completions")
        self._headers = address.build_headers()

    async def send_request(self, url: URL, body: dict[str, Any] | None, timeout_s: float) -> Response:
        """POST `body` as JSON, or send a GET request if `body` is None. `timeout_s` limits the total duration."""
        with self._translate_errors(timeout_s):
            async with asyncio.timeout(timeout_s), self._open_request(url, body) as response:
                return await self._read_response(response)

    async def post_chat(self, body: dict[str, Any], parser: ResponseParser) -> Response:
        """Request a chat completion. With status 200, the response's body goes to `parser`."""
        with self._translate_errors(self.timeout_s):
            async with self.activity.monitor_request(is_streamed=bool(body.get("stream"))) as activity:
                was_interrupted = True
                try:
                    async with self._open_request(self._chat_url, body) as response:
                        if response.status != 200:
                            self.streaming.record_rejection()
                            was_interrupted = response.status in _GATEWAY_TIMEOUT_STATUSES
                            return await self._read_response(response)
                        await self._read_completions(response, parser, activity)
                        was_interrupted = False
                finally:
                    self.streaming.record_request(activity.elapsed_s, was_interrupted)
        return Response(200) if parser.error is None else _convert_error_object(parser.error)

    def create_error(self, response: Response) -> EndpointError | UserError:
        status, message = response.status, f"{self.address.url} returned {self.describe_response(response)}"
        if status in (401, 403):
            message += ": check the key" if self.address.api_key else ": set api_key_env to the variable with its key"
        if status == 401:
            return UserError(message)
        if 300 <= status < 400:
            return UserError(f"{self.address.url} redirects to another URL: use that URL in the spec")
        if status in (402, 429, 503, 529):
            return EndpointError(ErrorCause.OVERLOADED, message, parse_retry_after(response.retry_after), status)
        if status in (404, 502):
            return EndpointError(ErrorCause.UNREACHABLE, message, status=status)
        is_server_error = status >= 500 or status in (408, 409)
        cause = ErrorCause.SERVER_ERROR if is_server_error else ErrorCause.INVALID_REQUEST
        return EndpointError(cause, message, status=status)

    def describe_response(self, response: Response) -> str:
        return f"{response.status} {self.address.redact_api_key(response.text)}".strip()

    def _open_request(
        self, url: URL, body: dict[str, Any] | None
    ) -> contextlib.AbstractAsyncContextManager[aiohttp.ClientResponse]:
        method, data = ("GET", None) if body is None else ("POST", msgspec.json.encode(body))
        # A redirect would send the prompt, and possibly the API key, to a server that the user did not specify.
        return self._session.request(
            method, url, data=data, headers=self._headers, proxy=self.address.proxy, allow_redirects=False
        )

    async def _read_response(self, response: aiohttp.ClientResponse) -> Response:
        content = bytearray()
        while chunk := await response.content.readany():
            content += chunk
            self._check_body_size(len(content))
        return Response(response.status, bytes(content), response.headers.get("Retry-After"))

    async def _read_completions(
        self, response: aiohttp.ClientResponse, parser: ResponseParser, activity: RequestActivity
    ) -> None:
        parser.is_stream = activity.is_streamed = response.content_type == "text/event-stream"
        max_pause_s = min(_MAX_PAUSE_S, _PAUSE_FRACTION * self.timeout_s)
        while chunk := await response.content.readany():
            activity.record_bytes(has_output=parser.add_chunk(chunk))
            self._check_body_size(parser.buffered_bytes)
            if parser.is_stream and len(chunk) < _MAX_PAUSED_CHUNK_BYTES:
                await _pause_reading(response, min(max_pause_s, _PAUSE_FRACTION * activity.elapsed_s))
        parser.finish_body()

    def _check_body_size(self, byte_count: int) -> None:
        if byte_count > MAX_BODY_BYTES:
            message = f"{self.address.url} sent a response larger than {MAX_BODY_BYTES >> 20} MiB"
            raise EndpointError(ErrorCause.SERVER_ERROR, message)

    @contextlib.contextmanager
    def _translate_errors(self, timeout_s: float) -> Iterator[None]:
        url = self.address.url
        try:
            yield
        except aiohttp.ClientHttpProxyError as error:
            message = f"{url} cannot be reached (the proxy returned {error.status})"
            raise EndpointError(ErrorCause.UNREACHABLE, message) from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            route = " through the proxy" if self.address.proxy else ""
            message = f"{url} cannot be reached{route} ({self.address.redact_api_key(str(error))})"
            raise EndpointError(ErrorCause.UNREACHABLE, message) from None
        except TimeoutError:
            raise EndpointError(ErrorCause.TIMEOUT, f"{url} did not respond within {timeout_s:g} s") from None
        except aiohttp.ClientError as error:
            message = f"{url} sent an incomplete response ({type(error).__name__})"
            raise EndpointError(ErrorCause.SERVER_ERROR, message) from None


async def _pause_reading(response: aiohttp.ClientResponse, delay_s: float) -> None:
    """Let events accumulate in the socket, since one read per token costs several times more than parsing it."""
    transport = response.connection and response.connection.transport
    if delay_s < _MIN_PAUSE_S or transport is None or not transport.is_reading():
        return
    transport.pause_reading()
    try:
        await asyncio.sleep(delay_s)
    finally:
        if not transport.is_closing():
            transport.resume_reading()


def _convert_error_object(error: Any) -> Response:
    """Return the response that corresponds to an error that the server reported after status 200."""
    code = error.get("code") if isinstance(error, dict) else None
    return Response(code if isinstance(code, int) and 400 <= code < 600 else 500, json.dumps(error).encode())
