"""Sends a worker's feed calls to the active `feed` stage: directly if it runs here, and otherwise through Kafka.

Kafka carries the calls so that workers need no addresses for each other.
"""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Set
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Protocol

from ...infra.kafka.cluster import Cluster
from ...schemas.errors import ServiceUnavailableError
from ...schemas.events import Candidate, FeedReply, FeedRequest, InvalidEventError, decode_event
from ...schemas.problem import Problem
from ...schemas.topics import Topic
from ..caches.exclusion_cache import ExclusionCache
from ..runtime.producer import BatchingProducer
from ..runtime.tail_consumer import open_tail_consumer
from ..runtime.task_supervisor import TaskSupervisor
from ..runtime.worker_state import WorkerState
from .bounded_dict import BoundedDict

REQUEST_TIMEOUT_S = 120  # above the longest wait of a sample; the sender then repeats the request

_POLL_INTERVAL_S = 0.05
_MAX_CACHED_CANDIDATES = 32_768


class ActiveFeed(Protocol):
    async def lease_problems(self, count: int) -> list[Problem]: ...

    async def find_candidates(self, problem_ids: Set[str]) -> dict[str, Candidate]:
        """Return those of `problem_ids` that the feed can have served, by id."""
        ...


class FeedRouter:
    def __init__(
        self,
        cluster: Cluster,
        producer: BatchingProducer,
        exclusions: ExclusionCache,
        state: WorkerState,
        tasks: TaskSupervisor,
    ) -> None:
        self.is_standby: Callable[[], bool] = lambda: False  # whether the stage has joined, without partitions
        self._cluster = cluster
        self._producer = producer
        self._exclusions = exclusions
        self._state = state
        self._tasks = tasks
        self._active_feed: ActiveFeed | None = None
        self._reply_reader: asyncio.Task[None] | None = None
        self._is_subscribed = asyncio.Event()
        self._replies: dict[str, asyncio.Queue[FeedReply]] = {}  # by request id
        self._candidates = BoundedDict[str, Candidate](_MAX_CACHED_CANDIDATES)  # from other workers
        self._policy_generation = 0  # `ExclusionCache.generation` when `_candidates` was last cleared
        self._lookup_lock = asyncio.Lock()
        self._lookup_ids: set[str] = set()

    @contextmanager
    def register_feed(self, feed: ActiveFeed) -> Iterator[None]:
        self._active_feed = feed
        try:
            yield
        finally:
            if self._active_feed is feed:
                self._active_feed = None

    async def lease_problems(self, count: int) -> list[Problem]:
        async def lease_remotely() -> list[Problem]:
            return [candidate.problem for candidate in await self._send_request(sample_count=count)]

        return await self._call_active_feed(lambda feed: feed.lease_problems(count), lease_remotely)

    async def find_candidates(self, problem_ids: Set[str]) -> dict[str, Candidate]:
        return await self._call_active_feed(
            lambda feed: feed.find_candidates(problem_ids), lambda: self._find_remote_candidates(problem_ids)
        )

    async def _call_active_feed[T](
        self, call_local: Callable[[ActiveFeed], Awaitable[T]], call_remote: Callable[[], Awaitable[T]]
    ) -> T:
        """Make the call, and make it again whenever the active worker changes or a remote call times out."""
        while True:
            location = feed, is_standby = self._active_feed, self.is_standby()
            call = asyncio.ensure_future(
                call_local(feed) if feed else call_remote() if is_standby else asyncio.Future()
            )
            try:
                while not call.done() and location == (self._active_feed, self.is_standby()):
                    if self._state.is_stopping:
                        raise ServiceUnavailableError("the factory is stopping")
                    await asyncio.wait([call], timeout=_POLL_INTERVAL_S)
                if call.done():
                    with suppress(TimeoutError):
                        return call.result()
            finally:
                call.cancel()

    async def _find_remote_candidates(self, problem_ids: Set[str]) -> dict[str, Candidate]:
        """Concurrent calls share one request, since verl makes one call per rollout."""
        await self._exclusions.get_policy()
        if self._policy_generation != self._exclusions.generation:  # a corrected seed keeps its id
            self._policy_generation = self._exclusions.generation
            self._candidates.clear()
        candidates = _select_candidates(self._candidates, problem_ids)
        if missing_ids := problem_ids - candidates.keys():
            self._lookup_ids |= missing_ids
            async with self._lookup_lock:
                candidates |= _select_candidates(self._candidates, missing_ids)
                if missing_ids := problem_ids - candidates.keys():
                    lookup_ids, self._lookup_ids = self._lookup_ids | missing_ids, set()
                    reply = await self._send_request(lookup_ids=tuple(lookup_ids))
                    candidates |= _select_candidates(
                        {candidate.problem.id: candidate for candidate in reply}, missing_ids
                    )
        return candidates

    async def _send_request(self, sample_count: int = 0, lookup_ids: tuple[str, ...] = ()) -> list[Candidate]:
        """Return the candidates in the reply. Raise `TimeoutError` after `REQUEST_TIMEOUT_S`."""
        self._reply_reader = self._reply_reader or self._tasks.start_task(self._read_replies())
        await self._is_subscribed.wait()
        request = FeedRequest(
            id=secrets.token_hex(16), sent_at=time.time(), sample_count=sample_count, lookup_ids=lookup_ids
        )
        candidates = list[Candidate]()
        async with self._subscribe_to_replies(request.id) as replies, asyncio.timeout(REQUEST_TIMEOUT_S):
            await self._producer.send_events([(Topic.FEED_REQUESTS, request)])
            while True:
                candidates += (reply := await replies.get()).candidates
                if reply.is_last:
                    return candidates

    @asynccontextmanager
    async def _subscribe_to_replies(self, request_id: str) -> AsyncIterator[asyncio.Queue[FeedReply]]:
        try:
            yield self._replies.setdefault(request_id, asyncio.Queue())
        finally:
            del self._replies[request_id]

    async def _read_replies(self) -> None:
        """Cache the candidates of every reply, since their rollouts can arrive at any worker."""
        async with open_tail_consumer(self._cluster, Topic.FEED_REPLIES) as consumer:
            self._is_subscribed.set()
            async for record in consumer:
                with suppress(InvalidEventError):
                    reply = decode_event(record.value or b"", FeedReply)
                    for candidate in reply.candidates:
                        self._candidates[candidate.problem.id] = candidate
                    if (replies := self._replies.get(reply.request_id)) is not None:
                        replies.put_nowait(reply)


def _select_candidates(candidates: Mapping[str, Candidate], problem_ids: Set[str]) -> dict[str, Candidate]:
    return {problem_id: candidates[problem_id] for problem_id in problem_ids if problem_id in candidates}
