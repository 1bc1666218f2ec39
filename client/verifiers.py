"""An infinite verifiers taskset, with its problems and rewards from the feed."""

import asyncio
import copy
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Self

import verifiers.v1 as vf
from pydantic import PositiveFloat, PositiveInt

from .feed_client import FeedClient, FeedProblem, Rollout, join_reasoning


class FeedTaskConfig(vf.TaskConfig):
    """The options under `env.taskset.task`. verifiers saves them with each run, so they exclude the token."""

    url: str | None = None
    token_file: str | None = None
    home: str | None = None
    timeout_s: PositiveFloat | None = None
    retry_timeout_s: PositiveFloat | None = None
    problems_per_step: PositiveInt = 64
    """A task's step is its index divided by this, because the trainer's step is recorded only after scoring."""
    unchecked_reward: float | None = 0.0
    """The reward of a rollout that could not be checked. None drops the rollout."""

    def create_client(self) -> FeedClient:
        options = {"url", "token_file", "home", "timeout_s", "retry_timeout_s"}
        return FeedClient(**self.model_dump(include=options, exclude_none=True))


class FeedTasksetConfig(vf.TasksetConfig):
    task: FeedTaskConfig = FeedTaskConfig()


class FeedTaskData(vf.TaskData):
    task: str | None = None
    complexity: int | None = None


class FeedTask(vf.Task[FeedTaskData, vf.State, FeedTaskConfig]):
    """Samples its problem when `data` is first read, so the tasks that a resumed run skips cost no problem."""

    sample_problem: Callable[[], FeedProblem]

    @property
    def data(self) -> FeedTaskData:
        if self._data.id is None:
            problem = self.sample_problem()
            system_prompt = next((item["content"] for item in problem.prompt if item["role"] == "system"), None)
            fields = {"id": problem.id, "task": problem.task, "complexity": problem.complexity}
            fields |= {"prompt": problem.prompt[-1]["content"], "system_prompt": system_prompt}
            self._data = FeedTaskData(**fields | self._data.model_dump(exclude_unset=True))
        return self._data

    @data.setter
    def data(self, value: FeedTaskData) -> None:
        self._data = value

    def with_data(self, **update: Any) -> Self:
        clone = copy.copy(self)
        clone.data = self._data.model_copy(update=update)
        return clone

    @vf.reward
    async def feed_reward(self, trace: vf.Trace) -> float | None:
        replies = trace.assistant_messages
        completion = join_reasoning(replies[-1].reasoning_content if replies else None, trace.last_reply)
        rollout = Rollout(self.data.id or "", completion, trace.is_truncated, trace.num_output_tokens or None)
        step = (self.data.idx or 0) // self.config.problems_per_step
        # With this `request_id`, scoring a trace again stores nothing twice.
        [score] = await asyncio.to_thread(
            self.config.create_client().report_rollouts, [rollout], step, request_id=f"{trace.id}-{trace.attempt}"
        )
        if score is None and self.config.unchecked_reward is None:
            trace.drop("the feed could not check the rollout")
        return self.config.unchecked_reward if score is None else score


class FeedTaskset(vf.Taskset[FeedTask, FeedTasksetConfig]):
    INFINITE = True

    def load(self) -> Iterator[FeedTask]:
        client = self.config.task.create_client()
        client.check_address()
        while True:
            task = FeedTask(FeedTaskData(), self.config.task)
            task.sample_problem = cache(lambda: client.sample_problems(1)[0])  # copies of the task share the cache
            yield task
