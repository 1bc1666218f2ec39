"""Answers the feed's two calls in any worker. Rollouts are graded here; only the active worker selects problems."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from http import HTTPStatus

from msgspec.structs import replace

from ...processors.attempt_grading import grade_attempt
from ...processors.student_prompt import build_student_messages
from ...schemas.checkpoint_labels import STEP_PREFIX, build_checkpoint_label
from ...schemas.errors import ServiceUnavailableError
from ...schemas.events import AttemptedEvent, Candidate, RolloutGroup
from ...schemas.outcomes import Attempt, Verdict
from ...schemas.protocols import Completion, FinishReason
from ...schemas.text import compute_hash, sanitize_text
from ...schemas.topics import Topic
from ..caches.long_responses import store_responses
from ..runtime.event_context import EventContext
from ..runtime.services import Services
from ..topology import FEED_STAGE
from .groups import MAX_GROUP_CHARS, MAX_GROUP_SIZE
from .messages import RequestError, Rollout, RolloutReport, ServedProblem
from .reasoning_detection import restore_start_tags
from .report_cache import ReportCache, Rewards

_GRADING_CONCURRENCY = 128  # per request; enough to keep the compute process busy between iterations of the event loop
_HASHED_CHARS = 256
_REWARDS = {Verdict.CORRECT: 1.0, Verdict.WRONG: 0.0, Verdict.UNKNOWN: None}


class FeedService:
    def __init__(self, services: Services) -> None:
        self.metrics = services.feed_metrics
        self._prompt = services.settings.prompt
        self._router = services.feed
        self._exclusions = services.exclusions
        self._producer = services.producer
        self._sandbox = services.sandbox
        self._compute = services.compute
        self._state = services.state
        self._texts = services.texts
        self._reports = ReportCache(self._process_report, services.tasks)

    async def sample_problems(self, count: int) -> list[ServedProblem]:
        self._check_running()
        return [
            ServedProblem.from_problem(problem, build_student_messages(problem.statement, problem.domain, self._prompt))
            for problem in await self._router.lease_problems(count)
        ]

    async def store_rollouts(self, report: RolloutReport) -> Rewards:
        """Return the rewards of `report`, once the broker has its rollouts.

        The rollouts of a problem that has been excluded since it was sampled get no reward, and are not stored.
        """
        self._check_running()
        return await self._reports.fetch_rewards(report)

    async def _process_report(self, report: RolloutReport) -> Rewards:
        candidates = await self._find_candidates(report.rollouts)
        attempts = await self._grade_rollouts(restore_start_tags(report.rollouts), candidates)
        context = EventContext(FEED_STAGE.name, partition=0)
        events = self._build_events(report, candidates, attempts)
        events = await asyncio.gather(*(store_responses(event, self._texts, context) for event in events))
        await self._producer.send_events([(Topic.ROLLOUTS, event) for event in events])
        return [
            _REWARDS[attempts[index].verdict] if index in attempts else None for index in range(len(report.rollouts))
        ]

    def _check_running(self) -> None:
        if self._state.is_stopping:
            raise ServiceUnavailableError("the factory is stopping")

    async def _find_candidates(self, rollouts: Sequence[Rollout]) -> dict[str, Candidate]:
        """Return the problems of `rollouts` that are not excluded, by id. Raise `RequestError` for an unknown id."""
        candidates = await self._router.find_candidates({rollout.id for rollout in rollouts})
        for index, rollout in enumerate(rollouts):
            if rollout.id not in candidates:
                message = f"rollouts[{index}].id is {rollout.id!r}, which is not a problem that this feed serves"
                raise RequestError(HTTPStatus.UNPROCESSABLE_CONTENT, message)
        policy = await self._exclusions.get_policy()
        return {
            problem_id: candidate
            for problem_id, candidate in candidates.items()
            if policy.get_exclusion_reason(candidate.problem, match_statement=False) is None
        }

    async def _grade_rollouts(
        self, rollouts: Sequence[Rollout], candidates: Mapping[str, Candidate]
    ) -> dict[int, Attempt]:
        """Return the attempts by index in `rollouts`. Identical rollouts are graded once."""
        distinct_rollouts = [rollout for rollout in dict.fromkeys(rollouts) if rollout.id in candidates]
        remaining_rollouts, attempts = iter(distinct_rollouts), dict[Rollout, Attempt]()

        async def grade_remaining() -> None:
            for rollout in remaining_rollouts:
                text = rollout.completion  # `decode_body` has already replaced any lone surrogate
                completion = Completion(
                    text=sanitize_text(text) if "\0" in text else text,
                    finish=FinishReason.LENGTH if rollout.truncated else FinishReason.STOP,
                    completion_tokens=rollout.tokens or 0,
                )
                problem = candidates[rollout.id].problem
                attempts[rollout] = await grade_attempt(problem, completion, self._sandbox, self._compute.run_function)
                await asyncio.sleep(0)

        await asyncio.gather(*(grade_remaining() for _ in distinct_rollouts[:_GRADING_CONCURRENCY]))
        return {index: attempts[rollout] for index, rollout in enumerate(rollouts) if rollout.id in candidates}

    def _build_events(
        self, report: RolloutReport, candidates: Mapping[str, Candidate], attempts: Mapping[int, Attempt]
    ) -> Iterator[AttemptedEvent]:
        """Yield the attempts at each problem."""
        indexes_by_problem = defaultdict[str, list[int]](list)
        for index in attempts:
            indexes_by_problem[report.rollouts[index].id].append(index)
        checkpoint = build_checkpoint_label(f"{STEP_PREFIX}{report.step}", self._prompt)
        for problem_id, problem_indexes in indexes_by_problem.items():
            for indexes in _split_indexes(problem_indexes, attempts):
                attempt_ids = tuple(_compute_attempt_id(report, index) for index in indexes)
                yield AttemptedEvent(
                    candidate=replace(candidates[problem_id], usage=()),
                    checkpoint=checkpoint,
                    attempts=tuple(attempts[index] for index in indexes),
                    usage=candidates[problem_id].usage,
                    group=RolloutGroup(attempt_ids=attempt_ids, step=report.step),
                )


def _compute_attempt_id(report: RolloutReport, index: int) -> str:
    """Include the rollout's length and ending, so that a reused request id cannot make the sink drop other rollouts."""
    rollout = report.rollouts[index]
    ending = rollout.completion[-_HASHED_CHARS:]
    return compute_hash(report.request_id, index, report.step, rollout.id, len(rollout.completion), ending)


def _split_indexes(indexes: Sequence[int], attempts: Mapping[int, Attempt]) -> Iterator[list[int]]:
    """Yield `indexes` in parts that are within the size limits of a group."""
    part, char_count = list[int](), 0
    for index in indexes:
        if len(part) >= MAX_GROUP_SIZE or char_count >= MAX_GROUP_CHARS:
            yield part
            part, char_count = [], 0
        part.append(index)
        char_count += len(attempts[index].response)
    yield part
