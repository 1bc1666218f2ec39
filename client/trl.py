"""TRL's `GRPOTrainer`, with its problems and rewards from the feed.

A streaming dataset would not do: each rank iterates its own copy, the loader reads ahead, and a resumed trainer reads
every consumed batch again. So the dataset holds placeholders, which are replaced just before each generation.
"""

from collections.abc import Callable
from itertools import chain
from typing import Any

from accelerate.utils import broadcast_object_list, gather_object
from datasets import Dataset
from msgspec.structs import asdict
from trl import GRPOConfig, GRPOTrainer  # pyright: ignore[reportPrivateImportUsage]

from ..processors.grader.messages import Conversation, get_message_text
from ..processors.text.reasoning import ends_in_start_tag
from .feed_client import FeedClient, Rollout, join_reasoning
from .reasoning_tags import restore_reasoning_tags
from .rewards import reward

_SLOT_COLUMN = "feed_slot"  # equal in the rows of one group


class FeedGRPOTrainer(GRPOTrainer):
    """Takes the arguments of `GRPOTrainer` except `train_dataset`. Only rank 0 connects to `feed`, a URL or a client.

    The feed's reward precedes any `reward_funcs`. A rollout that could not be checked gets `unchecked_reward`, or is
    excluded from its group if that is None. An `eval_dataset` is graded locally, and is not reported.
    """

    def __init__(
        self,
        model: Any,
        reward_funcs: Any = None,
        args: GRPOConfig | None = None,
        *,
        feed: FeedClient | str | None = None,
        unchecked_reward: float | None = 0.0,
        **trainer_arguments: Any,
    ) -> None:
        if args is None or args.max_steps <= 0:
            raise ValueError("the feed has no end, so `args` must be a GRPOConfig with a positive `max_steps`")
        if "train_dataset" in trainer_arguments:
            raise ValueError("`train_dataset` is not accepted: pass the data set to `funicular run` as seeds")
        if args.remove_unused_columns:
            raise ValueError("`remove_unused_columns` must be False, which is the default of GRPOConfig")
        self._feed = feed if isinstance(feed, FeedClient) else FeedClient(feed)
        self._unchecked_reward = unchecked_reward
        if args.process_index == 0:
            self._feed.check_address()

        def feed_reward(**columns: Any) -> list[float | None]:  # TRL names the metric after this function
            return self._compute_feed_rewards(**columns)

        other_functions = reward_funcs if isinstance(reward_funcs, list) else [reward_funcs] * bool(reward_funcs)
        if other_functions and (processors := trainer_arguments.get("reward_processing_classes")):
            other_processors = processors if isinstance(processors, list) else [processors]
            trainer_arguments["reward_processing_classes"] = [None, *other_processors]
        reward_functions: list[Any] = [feed_reward, *other_functions]
        super().__init__(model, reward_functions, args, _create_placeholders(args), **trainer_arguments)

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        if _SLOT_COLUMN in inputs[0]:
            rows_by_slot = self._call_on_main_process(self._sample_rows, [row[_SLOT_COLUMN] for row in inputs])
            inputs = [dict(rows_by_slot[row[_SLOT_COLUMN]]) for row in inputs]
        return super()._generate_and_score_completions(inputs)

    def _sample_rows(self, slots_by_rank: list[list[int]]) -> dict[int, dict[str, Any]]:
        slots = dict.fromkeys(chain.from_iterable(slots_by_rank))
        problems = self._feed.sample_problems(len(slots))
        return {slot: asdict(problem) | {_SLOT_COLUMN: slot} for slot, problem in zip(slots, problems, strict=True)}

    def _compute_feed_rewards(self, completions: list[Any], **columns: Any) -> list[float | None]:
        end_token_ids = [*self.eos_token_ids, self._tokenizer.pad_token_id]
        truncated_flags = [token_ids[-1] not in end_token_ids for token_ids in columns["completion_ids"]]
        texts = list(map(self._get_completion_text, columns["prompts"], completions, columns["completion_ids"]))
        if _SLOT_COLUMN not in columns:
            if "answer" not in columns:
                raise ValueError("`eval_dataset` needs an `answer` column, as in `funicular export --format rl`")
            scores = reward(texts, **columns)
            pairs = zip(scores, truncated_flags, strict=True)
            return [0.0 if is_truncated else score for score, is_truncated in pairs]
        token_counts = map(len, columns["completion_ids"])
        rollouts = list(map(Rollout, columns["id"], texts, truncated_flags, token_counts))
        all_rewards = self._call_on_main_process(self._report_rollouts, rollouts)
        start = self.accelerator.process_index // self._tp_size * len(rollouts)
        columns["log_metric"]("feed/unchecked_share", all_rewards.count(None) / len(all_rewards))
        rewards = all_rewards[start : start + len(rollouts)]
        return [self._unchecked_reward if value is None else value for value in rewards]

    def _get_completion_text(self, prompt: Conversation, completion: Conversation, token_ids: list[int]) -> str:
        """Return `completion` with its reasoning in think tags."""
        text = get_message_text(completion, "assistant")
        if not isinstance(completion, str):
            reply = next(message for message in reversed(completion) if message.get("role", "assistant") == "assistant")
            if reasoning := reply.get("reasoning_content") or reply.get("thinking"):
                return join_reasoning(reasoning, text)
        is_open = ends_in_start_tag(prompt if isinstance(prompt, str) else self._render_prompt(prompt))
        return restore_reasoning_tags(text, token_ids, self._tokenizer) if is_open else text

    def _render_prompt(self, messages: Conversation) -> str:
        processor: Any = self.processing_class
        template_arguments: Any = self.chat_template_kwargs
        options = {"chat_template": self.chat_template, **template_arguments}
        return processor.apply_chat_template(messages, add_generation_prompt=True, tokenize=False, **options)

    def _report_rollouts(self, rollouts_by_rank: list[list[Rollout]]) -> list[float | None]:
        distinct_batches = rollouts_by_rank[:: self._tp_size]  # tensor-parallel ranks have the same rollouts
        return self._feed.report_rollouts(list(chain.from_iterable(distinct_batches)), self.state.global_step)

    def _call_on_main_process(self, function: Callable[[list[Any]], Any], value: Any) -> Any:
        """Call `function` on rank 0 with the `value` of each rank, and return its result on every rank."""
        values_by_rank = gather_object([value])
        return broadcast_object_list([function(values_by_rank) if self.accelerator.is_main_process else None])[0]


def _create_placeholders(args: GRPOConfig) -> Dataset:
    """Return an epoch of whole optimizer steps and whole generation batches, because its end would cut one short."""
    row_count = args.gradient_accumulation_steps * (args.generation_batch_size or 0) // (args.num_generations or 1)
    prompts = [[{"role": "user", "content": ""}]] * row_count
    return Dataset.from_dict({"prompt": prompts, _SLOT_COLUMN: list(range(row_count))})
