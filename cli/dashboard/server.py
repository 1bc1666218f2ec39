"""The dashboard's HTTP routes. An API route responds with JSON, or with one line of text on an error."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Callable, Collection
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from ...infra.lake import Lake
from ...infra.lake.queries.pagination import Page
from ...infra.lake.queries.problems import SearchQuery
from ...infra.lake.queries.rejects import RejectQuery
from ...processors.agents.registry import BUILTIN_AGENTS
from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.outcomes import RejectionReason
from ...schemas.problem import Agent, Engine, Evidence, Subject
from ...schemas.settings import Settings
from ...streams.topology import STAGES
from ..reporting.run_records import RunRecords
from .family import read_family
from .lag_poller import LagPoller
from .overview import read_overview
from .problems import ProblemNotFoundError, find_problem, read_components, read_history, render_problem, search_problems
from .query_cache import CachedQuery
from .rejects import find_removal, list_rejects
from .review import ReviewRequest, ReviewService, SampleCursor
from .security import add_security_headers, require_same_origin, require_token
from .topology import build_student_topologies

_STATIC_DIRECTORY = Path(__file__).with_name("static")
_MAX_BODY_BYTES = 32_000
_LAKE_POLL_INTERVAL_S = 1


class Dashboard:
    """The aiohttp application and its background threads, which start once the lake exists.

    The constructor blocks, and raises `ServiceUnavailableError` if the storage of the lake fails.
    """

    def __init__(
        self,
        lake: Lake,
        settings: Settings,
        token: str,
        allowed_hosts: Collection[str] = (),
        review_enabled: bool = True,
    ) -> None:
        self._lake = lake
        self._has_lake = lake.exists()
        self._review_enabled = review_enabled
        self._lag_poller = LagPoller(settings, RunRecords(lake, settings))
        self._reviews = ReviewService(lake)
        self._overview = CachedQuery(lake, ("problems", "rejects", "diagnoses"), lambda: read_overview(lake, settings))
        middlewares = [require_same_origin(allowed_hosts), require_token(token), _translate_errors]
        self.app = web.Application(middlewares=middlewares, client_max_size=_MAX_BODY_BYTES)
        self.app.on_response_prepare.append(add_security_headers)
        self.app.cleanup_ctx.append(self._run_background_threads)
        self.app.add_routes(
            [
                web.get("/", _get_index_page),
                web.static("/static", _STATIC_DIRECTORY),
                web.get("/api/metadata", _create_json_handler(lambda _: _get_metadata())),
                web.get("/api/factory", _create_json_handler(self._get_status)),
                web.get("/api/overview", _create_json_handler(lambda _: self._overview.get_result())),
                web.get("/api/problems", _create_json_handler(self._search_problems)),
                web.get("/api/problems/{id}", _create_json_handler(self._get_problem)),
                web.get("/api/problems/{id}/history", _create_json_handler(self._get_history)),
                web.get("/api/problems/{id}/removal", _create_json_handler(self._get_removal)),
                web.get("/api/rejects", _create_json_handler(self._list_rejects)),
                web.get("/api/dead-letters", _create_json_handler(lambda _: self._lag_poller.get_dead_letters())),
                web.get("/api/families/{root}/{id}", _create_json_handler(self._get_family)),
                web.get("/api/sample", _create_json_handler(self._get_sample)),
                web.get("/api/findings", _create_json_handler(lambda _: self._reviews.compute_metrics())),
                web.post("/api/reviews", self._post_review),
                web.delete("/api/reviews/{id}", self._delete_reviews),
            ]
        )

    async def _run_background_threads(self, _: web.Application) -> AsyncIterator[None]:
        async with contextlib.AsyncExitStack() as cleanups:
            start_task = asyncio.create_task(self._start_background_threads(cleanups))
            yield
            start_task.cancel()

    async def _start_background_threads(self, cleanups: contextlib.AsyncExitStack) -> None:
        while not self._has_lake:
            await asyncio.sleep(_LAKE_POLL_INTERVAL_S)
            with contextlib.suppress(ServiceUnavailableError):
                self._has_lake = await asyncio.to_thread(self._lake.exists)
        self._overview.start_refresh()
        self._lag_poller.start()
        cleanups.push_async_callback(asyncio.to_thread, self._lag_poller.stop)
        if self._review_enabled:
            stop_event = threading.Event()
            withdrawal_thread = threading.Thread(
                target=self._reviews.run_withdrawal_loop, args=(stop_event, self._lag_poller.is_sink_running)
            )
            withdrawal_thread.start()
            cleanups.push_async_callback(asyncio.to_thread, withdrawal_thread.join)
            cleanups.callback(stop_event.set)

    def _get_status(self, _: web.Request) -> dict[str, Any]:
        status = self._lag_poller.get_status() if self._has_lake else {"state": "empty", "missing_lake": self._lake.uri}
        return status | {"reviewing": self._review_enabled}

    def _search_problems(self, request: web.Request) -> Page:
        query = msgspec.convert(dict(request.query), SearchQuery, strict=False)
        return search_problems(self._lake, query, self._reviews.get_rejected_ids())

    def _list_rejects(self, request: web.Request) -> Page:
        query = msgspec.convert(dict(request.query), RejectQuery, strict=False)
        return list_rejects(self._lake, query, self._reviews.get_reviews())

    def _get_problem(self, request: web.Request) -> dict[str, Any]:
        problem = find_problem(self._lake, request.match_info["id"], self._reviews.get_rejected_ids())
        return render_problem(problem) | {"components": read_components(self._lake, problem)}

    def _get_removal(self, request: web.Request) -> dict[str, Any]:
        return find_removal(self._lake, request.match_info["id"], self._reviews.get_reviews())

    def _get_sample(self, request: web.Request) -> list[dict[str, Any]]:
        cursors = msgspec.json.decode(request.query.get("after", "[]"), type=list[SampleCursor])
        return self._reviews.sample_problems(cursors)

    def _get_history(self, request: web.Request) -> dict[str, Any]:
        return read_history(self._lake, request.match_info["id"], self._reviews.get_reviews())

    def _get_family(self, request: web.Request) -> dict[str, Any]:
        root_id, problem_id = request.match_info["root"], request.match_info["id"]
        return read_family(self._lake, root_id, problem_id, self._reviews.get_rejected_ids())

    async def _post_review(self, request: web.Request) -> web.Response:
        self._check_review_enabled()
        review_request = msgspec.json.decode(await request.read(), type=ReviewRequest)
        await asyncio.to_thread(self._reviews.record_review, review_request)
        return web.Response(status=204)

    async def _delete_reviews(self, request: web.Request) -> web.Response:
        self._check_review_enabled()
        await asyncio.to_thread(self._reviews.remove_reviews, request.match_info["id"])
        return web.Response(status=204)

    def _check_review_enabled(self) -> None:
        if not self._review_enabled:
            raise web.HTTPForbidden(text="This dashboard is read-only. Start it with --review to accept verdicts.")


async def _get_index_page(_: web.Request) -> web.FileResponse:
    return web.FileResponse(_STATIC_DIRECTORY / "index.html")


def _get_metadata() -> dict[str, Any]:
    """Return the topologies, and the values of the search filters."""
    return {
        "topologies": build_student_topologies(),
        "agents": [Agent.SEED, *BUILTIN_AGENTS],
        "engines": list(Engine),
        "subjects": list(Subject),
        "evidence": list(Evidence),
        "reasons": list(RejectionReason),
        "stages": [*(stage.name for stage in STAGES), "review"],
    }


def _create_json_handler(get_body: Callable[[web.Request], Any]) -> Handler:
    """Return a handler that calls the blocking `get_body` in a thread and encodes its result as JSON."""

    async def handle_request(request: web.Request) -> web.Response:
        body = msgspec.json.encode(await asyncio.to_thread(get_body, request))
        return web.Response(body=body, content_type="application/json")

    return handle_request


@web.middleware
async def _translate_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise web.HTTPBadRequest(text=f"Bad request: {error}") from error
    except ProblemNotFoundError as error:
        raise web.HTTPNotFound(text=str(error)) from error
    except (ServiceUnavailableError, UserError) as error:
        raise web.HTTPServiceUnavailable(text=str(error)) from error
