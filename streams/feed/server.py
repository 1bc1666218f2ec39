"""The feed's HTTP server. Every worker that runs the `feed` stage has one."""

import asyncio
import hmac
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.feed_access import TOKEN_VARIABLE
from ...schemas.settings import Settings
from .address import load_feed_token, publish_feed_url
from .messages import MAX_BODY_BYTES, RequestError, RolloutReport, SampleRequest, check_report_size, decode_body
from .service import FeedService

_LISTEN_BACKLOG = 2048  # verl opens a connection for each rollout
_SHUTDOWN_TIMEOUT_S = 0.5
_WILDCARD_HOSTS = {"0.0.0.0": "127.0.0.1", "::": "::1"}

log = logging.getLogger(__name__)


class FeedEndpoints:
    """The HTTP handlers. A request that arrives before `service` is resolved waits for it."""

    def __init__(self, token: str) -> None:
        self.service: asyncio.Future[FeedService] = asyncio.Future()
        self._token = token.encode()

    async def serve_sample(self, request: web.Request) -> web.Response:
        sample_request = decode_body(await _read_body(request), SampleRequest)
        service = await asyncio.shield(self.service)
        return _build_response({"problems": await service.sample_problems(sample_request.count)})

    async def serve_rollouts(self, request: web.Request) -> web.Response:
        report = decode_body(await _read_body(request), RolloutReport)
        check_report_size(report)
        service = await asyncio.shield(self.service)
        return _build_response({"rewards": await service.store_rollouts(report)})

    @web.middleware
    async def measure_request(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        started_at, response = time.monotonic(), await handler(request)
        if self.service.done() and request.match_info.http_exception is None:  # other paths would be unbounded labels
            self.service.result().metrics.record_request(request.path, response.status, time.monotonic() - started_at)
        return response

    @web.middleware
    async def handle_request(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Check the token before the body is read, and report every error as JSON."""
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(token.strip().encode(errors="replace"), self._token):
            message = f"send `Authorization: Bearer TOKEN`, with the token in {TOKEN_VARIABLE} or else HOME/feed.token"
            return _build_response({"error": message}, HTTPStatus.UNAUTHORIZED, {"WWW-Authenticate": "Bearer"})
        try:
            return await handler(request)
        except RequestError as error:
            return _build_response({"error": str(error)}, error.status)
        except (web.HTTPNotFound, web.HTTPMethodNotAllowed) as error:
            return _build_response({"error": "the feed serves POST /v1/sample and POST /v1/rollouts"}, error.status)
        except ServiceUnavailableError as error:
            return _build_response({"error": str(error)}, HTTPStatus.SERVICE_UNAVAILABLE, {"Retry-After": "1"})


@asynccontextmanager
async def serve_feed(settings: Settings) -> AsyncIterator[FeedEndpoints]:
    """Listen on `feed.host` and `feed.port`, and record the URL in the home. Raise `UserError` if that fails."""
    host, port = settings.feed.host, settings.feed.port
    endpoints = FeedEndpoints(load_feed_token(settings))
    app = web.Application(
        middlewares=[endpoints.measure_request, endpoints.handle_request], client_max_size=MAX_BODY_BYTES
    )
    app.router.add_post("/v1/sample", endpoints.serve_sample)
    app.router.add_post("/v1/rollouts", endpoints.serve_rollouts)
    # Cancelling the handler of a closed connection releases the problems of its sample.
    server = web.AppRunner(app, access_log=None, shutdown_timeout=_SHUTDOWN_TIMEOUT_S, handler_cancellation=True)
    await server.setup()
    try:
        try:
            await web.TCPSite(server, host, port, backlog=_LISTEN_BACKLOG).start()
        except OSError as error:
            raise UserError(
                f"cannot serve the feed on {host}:{port} ({error.strerror}); check --feed-host and --feed-port"
            ) from error
        url = str(URL.build(scheme="http", host=_WILDCARD_HOSTS.get(host, host), port=server.addresses[0][1]))
        async with publish_feed_url(settings, url):
            log.info("The feed is at %s", url)
            yield endpoints
    finally:
        await server.cleanup()


async def _read_body(request: web.Request) -> bytes:
    too_large_error = RequestError(
        HTTPStatus.CONTENT_TOO_LARGE, f"the body exceeds the limit of {MAX_BODY_BYTES:,} bytes; split the request"
    )
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise too_large_error
    try:
        return await request.read()
    except web.HTTPRequestEntityTooLarge:
        raise too_large_error from None
    except web.RequestPayloadError as error:
        raise RequestError(HTTPStatus.BAD_REQUEST, f"the body could not be read: {error}") from error


def _build_response(body: object, status: int = HTTPStatus.OK, headers: dict[str, str] | None = None) -> web.Response:
    return web.Response(body=msgspec.json.encode(body), status=status, headers=headers, content_type="application/json")
