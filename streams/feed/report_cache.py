"""Lets a retried report share the work of its first attempt, which continues after the client has disconnected."""

import asyncio
from collections.abc import Awaitable, Callable
from http import HTTPStatus

from ..runtime.task_supervisor import TaskSupervisor
from .bounded_dict import BoundedDict
from .messages import RequestError, RolloutReport

_MAX_BODY_HASHES = 50_000
_MAX_CACHED_RESULTS = 256  # each has up to `MAX_BATCH_SIZE` rewards

type Rewards = list[float | None]


class ReportCache:
    def __init__(self, process_report: Callable[[RolloutReport], Awaitable[Rewards]], tasks: TaskSupervisor) -> None:
        self._process_report = process_report
        self._tasks = tasks
        # All are keyed by request id.
        self._body_hashes = BoundedDict[str, int](_MAX_BODY_HASHES)
        self._pending_results: dict[str, asyncio.Future[Rewards | Exception]] = {}
        self._results = BoundedDict[str, Rewards](_MAX_CACHED_RESULTS)

    async def fetch_rewards(self, report: RolloutReport) -> Rewards:
        """Return the result of `process_report`. Raise `RequestError` if `request_id` was used with another body."""
        request_id, body_hash = report.request_id, hash((report.step, *report.rollouts))
        if self._body_hashes.get(request_id, body_hash) != body_hash:
            message = f"request_id {request_id!r} was already used with other rollouts; use a new one"
            raise RequestError(HTTPStatus.CONFLICT, message)
        if request_id in self._results:
            return self._results[request_id]
        if request_id not in self._pending_results:
            self._body_hashes[request_id], self._pending_results[request_id] = body_hash, asyncio.Future()
            self._tasks.start_task(self._resolve_result(report))
        result = await asyncio.shield(self._pending_results[request_id])
        if isinstance(result, Exception):
            raise result
        return result

    async def _resolve_result(self, report: RolloutReport) -> None:
        """Resolve the pending result. An error is a value, because no caller may be left to retrieve it."""
        future = self._pending_results[report.request_id]
        try:
            self._results[report.request_id] = rewards = await self._process_report(report)
            future.set_result(rewards)
        except Exception as error:
            self._body_hashes.pop(report.request_id, None)
            future.set_result(error)
        finally:
            del self._pending_results[report.request_id]
            future.cancel()  # has an effect only if the worker has cancelled this task
