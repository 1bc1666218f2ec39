"""Answers the calls that other workers send to the active `feed` stage."""

import asyncio
import time
from collections.abc import Iterable, Iterator

from ...schemas.events import Candidate, FeedReply, FeedRequest, encode_event
from ...schemas.topics import Topic
from ..runtime.producer import Outputs
from .router import REQUEST_TIMEOUT_S, ActiveFeed

_MAX_REPLY_BYTES = 512 << 10  # per event, unless one problem exceeds it
_MAX_CLOCK_SKEW_S = 60


async def answer_request(request: FeedRequest, feed: ActiveFeed) -> Outputs:
    """Return the replies to `request`, or none if its sender has stopped waiting."""
    if time.time() - request.sent_at > REQUEST_TIMEOUT_S + _MAX_CLOCK_SKEW_S:
        return []
    try:
        async with asyncio.timeout(REQUEST_TIMEOUT_S):
            sampled_problems = await feed.lease_problems(request.sample_count) if request.sample_count else []
            problem_ids = [*(problem.id for problem in sampled_problems), *request.lookup_ids]
            candidates_by_id = await feed.find_candidates(set(problem_ids))
    except TimeoutError:
        return []
    candidates = (candidates_by_id[problem_id] for problem_id in problem_ids if problem_id in candidates_by_id)
    return [(Topic.FEED_REPLIES, reply) for reply in _build_replies(request.id, candidates)]


def _build_replies(request_id: str, candidates: Iterable[Candidate]) -> Iterator[FeedReply]:
    part, byte_count = list[Candidate](), 0
    for candidate in candidates:
        if byte_count >= _MAX_REPLY_BYTES:
            yield FeedReply(request_id=request_id, candidates=tuple(part), is_last=False)
            part, byte_count = [], 0
        part.append(candidate)
        byte_count += len(encode_event(candidate))
    yield FeedReply(request_id=request_id, candidates=tuple(part))
