"""Keeps a worker's `ExclusionPolicy` current, and applies it to the requests for the teacher."""

import asyncio
import math
import time

from msgspec.structs import replace

from ...infra.lake import Lake
from ...processors.screening.exclusion import ExclusionPolicy
from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.events import RewriteRequest
from ...schemas.outcomes import Rejection, RejectionReason
from ...schemas.problem import Problem
from ...training.exclusions import POLICY_TABLES, reload_policy

POLICY_MAX_AGE_S = 1.0
_EARLY_RELOAD_AGE_S = 0.7  # a reload starts at this age, so that a steady stream of events does not wait for it


class ExclusionCache:
    """The exclusion policy that all stages of one worker share."""

    def __init__(self, lake: Lake) -> None:
        self.table_versions: dict[str, int] = {}  # the policy reflects at least these versions
        self.generation = 0  # incremented when a holdout, the quarantine or a seed revision changes
        self._lake = lake
        self._policy = ExclusionPolicy()
        self._reload_task: asyncio.Task[None] | None = None
        self._checked_at = -math.inf

    async def get_policy(self, max_age_s: float = POLICY_MAX_AGE_S) -> ExclusionPolicy:
        """Return a policy at most `max_age_s` old. While the lake is unavailable, return the last one, if any."""
        min_checked_at = time.monotonic() - max_age_s
        while self._checked_at < min_checked_at:
            await asyncio.shield(self._start_reload())
        if time.monotonic() - self._checked_at > _EARLY_RELOAD_AGE_S:
            self._start_reload()
        return self._policy

    async def find_exclusion_reason(self, problem: Problem) -> Rejection | None:
        """Return why `problem` is excluded. Recheck a holdout match, in case the holdout was just removed."""
        policy = await self.get_policy()
        rejection = policy.get_exclusion_reason(problem)
        if rejection and rejection.reason == RejectionReason.HOLDOUT:
            newest_policy = await self.get_policy(max_age_s=0)
            if newest_policy is not policy:
                return newest_policy.get_exclusion_reason(problem)
        return rejection

    async def filter_request(self, request: RewriteRequest) -> RewriteRequest | Rejection:
        """Return `request` without its excluded examples, or the reason why its parent is excluded.

        A request can wait on its topic indefinitely, so the policy is applied when it is consumed.
        """
        policy = await self.get_policy()
        examples = tuple(example for example in request.examples if policy.get_exclusion_reason(example) is None)
        return policy.get_exclusion_reason(request.parent) or replace(request, examples=examples)

    def _start_reload(self) -> asyncio.Task[None]:
        """Return the running reload, or a new one."""
        if self._reload_task is None or self._reload_task.done():
            self._reload_task = asyncio.create_task(self._reload_policy())
        return self._reload_task

    async def _reload_policy(self) -> None:
        started_at = time.monotonic()
        try:
            await self._reload_changed_tables()
        except ServiceUnavailableError, UserError:
            if not self.table_versions:  # after the first load, the sink reports an unavailable lake
                raise
        self._checked_at = started_at

    async def _reload_changed_tables(self) -> None:
        versions = await asyncio.to_thread(lambda: {name: self._lake.get_version(name) for name in POLICY_TABLES})
        changed_tables = [name for name, version in versions.items() if version != self.table_versions.get(name)]
        if changed_tables:
            old_policy = self._policy
            new_policy = await asyncio.to_thread(reload_policy, old_policy, self._lake, changed_tables)
            self.generation += (
                old_policy.holdouts is not new_policy.holdouts
                or old_policy.held_out_ids != new_policy.held_out_ids
                or old_policy.seed_revisions != new_policy.seed_revisions
            )
            self._policy, self.table_versions = new_policy, versions
