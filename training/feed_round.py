"""A GRPO round whose problems and rewards come from the feed of a running factory."""

from pathlib import Path

import msgspec

from ..client.feed_client import FeedClient, Rollout, join_reasoning
from ..infra.lake import Lake
from ..infra.lake.queries.training import list_checkpoints
from ..schemas.checkpoints import CheckpointKind
from ..schemas.protocols import Completion, FinishReason, Message
from ..schemas.settings import Settings
from .event_loop import open_event_loop
from .plan import Metrics
from .profiles import get_tiers, read_profiled_model
from .rollouts import GrpoRunner
from .runtime import run_on_main_process
from .trainer_inputs import Prompt

_SAMPLED_IDS_FILE = "sampled_ids.txt"
_NEXT_STEP_METRIC = "next_feed_step"


class FeedSession:
    """The callbacks of the trainer. They run in this process, so the trainer has no client to pickle or log."""

    def __init__(self, client: FeedClient, first_step: int, work_directory: Path) -> None:
        self._client = client
        self._first_step = self._step = first_step
        self._sampled_ids_path = work_directory / _SAMPLED_IDS_FILE
        self._ids_by_index: dict[int, str] = {}

    def sample_prompts(self, indexes: list[int], step: int) -> list[Prompt]:
        """Return a prompt for each of `indexes`, which are equal within a group."""
        distinct_indexes = dict.fromkeys(indexes)
        problems = dict(zip(distinct_indexes, self._client.sample_problems(len(distinct_indexes)), strict=True))
        self._ids_by_index = {index: problem.id for index, problem in problems.items()}
        self._step = self._first_step + step
        with self._sampled_ids_path.open("a") as file:
            file.writelines(f"{problem_id}\n" for problem_id in self._ids_by_index.values())
        return [msgspec.convert(problems[index].prompt, tuple[Message, ...]) for index in indexes]

    async def compute_rewards(self, indexes: list[int], completions: list[Completion]) -> list[float]:
        """Report the last sample's completions. One that cannot be checked gets 0, as in a round on the lake."""
        rollouts = [
            Rollout(
                self._ids_by_index[index],
                join_reasoning(completion.reasoning, completion.text),
                completion.finish is FinishReason.LENGTH,
                completion.completion_tokens,
            )
            for index, completion in zip(indexes, completions, strict=True)
        ]
        return [reward or 0.0 for reward in self._client.report_rollouts(rollouts, self._step)]


def read_next_feed_step(lake: Lake) -> int:
    """Return a step after those of all earlier rounds, because the feed groups rollouts by problem and step."""
    checkpoints = list_checkpoints(lake, CheckpointKind.STUDENT)
    metrics = (msgspec.json.decode(row.metrics or "{}") for row in checkpoints)
    return max((int(values.get(_NEXT_STEP_METRIC, 0)) for values in metrics), default=0)


def read_sampled_ids(work_directory: Path) -> list[str]:
    """Return the ids of the problems that the round in `work_directory` has taken from the feed."""
    path = work_directory / _SAMPLED_IDS_FILE
    return path.read_text().split() if path.exists() else []


def train_on_feed(settings: Settings, weights: str, first_step: int, work_directory: Path) -> tuple[Path, Metrics]:
    """Train `weights` on `training.rows` problems an epoch, with the token limit of the largest tier."""
    client = FeedClient(home=settings.home_path)
    run_on_main_process(settings, client.check_address)
    model, session = read_profiled_model(settings, "student", weights), FeedSession(client, first_step, work_directory)
    with open_event_loop() as (runner, exit_stack):
        output_directory, metrics = GrpoRunner(settings, "student", runner, exit_stack).train_policy(
            model,
            settings.training.rows,
            session.compute_rewards,
            max(get_tiers(settings.training, model.profile)),
            work_directory / "feed",
            session.sample_prompts,
        )
    return output_directory, metrics | {_NEXT_STEP_METRIC: first_step + metrics["steps"]}
