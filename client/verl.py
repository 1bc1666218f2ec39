"""A data loader and a reward manager that connect verl to the feed.

verl's own loader reads ahead in worker processes, and its reward functions see neither the step nor the token count.
"""

import asyncio
import inspect
import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from verl import DataProto
from verl.experimental.reward_loop.reward_manager.dapo import DAPORewardManager
from verl.trainer.ppo.utils import create_rl_dataset

from ..processors.text.reasoning import ends_in_start_tag
from .feed_client import FeedClient, FeedProblem, Rollout
from .reasoning_tags import restore_reasoning_tags
from .rewards import compute_score as compute_local_score

log = logging.getLogger(__name__)

_DATA_SOURCE = "funicular/feed"
_EXPORT_DATA_SOURCE = "funicular"  # of `funicular export --format verl`
_CLIENT_OPTIONS = ("url", "token_file", "home", "timeout_s", "retry_timeout_s")
_MAX_CONSECUTIVE_OVERLONG_PROMPTS = 100
_PROMPT_SUFFIX_TOKENS = 16  # enough for `<think>` and the whitespace after it


class FeedDataLoader:
    """The `data.custom_dataloader`. It samples each training batch on demand, and validates on `data.val_files`."""

    def __init__(
        self,
        _data_config: Any,
        _split: str,
        _batch_size: int,
        _tokenizer: Any,
        _processor: Any,
        _collate_fn: Callable[[list[dict[str, Any]]], dict[str, Any]],
        **options: Any,
    ) -> None:
        if unknown_names := sorted(options.keys() - {*_CLIENT_OPTIONS, "unchecked_reward"}):
            raise ValueError(
                f"data.custom_dataloader has the unknown options {unknown_names}. verl logs its configuration, so "
                "pass a token in FUNICULAR_FEED_TOKEN or `token_file`"
            )
        self._config = _data_config
        self._batch_size = _batch_size
        self._tokenizer = _tokenizer
        self._collate_rows = _collate_fn
        self._row_count = 0
        self._feed = _create_client(options)
        self._feed.check_address()
        self._validation_loader = None
        if _split == "val":
            max_samples = _data_config.get("val_max_samples", -1)
            rows = create_rl_dataset(_data_config.val_files, _data_config, _tokenizer, _processor, False, max_samples)
            self._validation_loader = torch.utils.data.DataLoader(rows, _batch_size, collate_fn=_collate_fn)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        if self._validation_loader is not None:
            yield from self._validation_loader
            return
        while True:
            yield self._collate_rows([self._create_row(problem) for problem in self._sample_batch()])

    def state_dict(self) -> dict[str, Any]:
        return {"row_count": self._row_count}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._row_count = state.get("row_count", 0)  # a checkpoint of verl's own loader has other keys

    def _sample_batch(self) -> list[FeedProblem]:
        """Return a batch without the prompts that verl would reject or truncate."""
        problems, overlong_count, max_length = [], 0, self._config.max_prompt_length
        while missing_count := self._batch_size - len(problems):
            for problem in self._feed.sample_problems(missing_count):
                if (token_count := self._count_prompt_tokens(problem)) <= max_length:
                    problems.append(problem)
                    overlong_count = 0
                    continue
                overlong_count += 1
                cause = f"problem {problem.id} has {token_count} tokens, but data.max_prompt_length is {max_length}"
                if overlong_count == _MAX_CONSECUTIVE_OVERLONG_PROMPTS:
                    raise ValueError(f"{overlong_count} consecutive prompts are too long: {cause}")
                log.warning("Skipped a prompt: %s", cause)
        return problems

    def _count_prompt_tokens(self, problem: FeedProblem) -> int:
        options = dict(self._config.get("apply_chat_template_kwargs") or {})
        text = self._tokenizer.apply_chat_template(
            problem.prompt, add_generation_prompt=True, tokenize=False, **options
        )
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def _create_row(self, problem: FeedProblem) -> dict[str, Any]:
        """Return the fields that verl's `RLHFDataset` returns for a row."""
        index = self._row_count
        self._row_count += 1
        return {
            "data_source": _DATA_SOURCE,
            "raw_prompt": problem.prompt,
            "reward_model": {"style": "rule", "ground_truth": problem.answer or ""},
            "extra_info": {"index": index, "id": problem.id, "task": problem.task, "complexity": problem.complexity},
            "index": index,
            "tools_kwargs": {},
            "interaction_kwargs": {},
            "dummy_tensor": torch.zeros(1, dtype=torch.uint8),
        }


class FeedRewardManager(DAPORewardManager):
    """Reports the rollouts of the feed's problems. DAPO's length penalty applies if it is configured.

    A validation row is graded locally if it comes from an export, and otherwise by verl's `compute_score`.
    """

    def __init__(self, config: Any, tokenizer: Any, compute_score: Any, **options: Any) -> None:
        super().__init__(config, tokenizer, compute_score, **options)
        loader_options = config.data.get("custom_dataloader") or {}
        self._feed = _create_client(loader_options)
        self._unchecked_reward = float(loader_options.get("unchecked_reward", 0.0))
        self._compute_other_score = self.compute_score
        self.compute_score, self.is_async_reward_score = self._compute_score, True

    async def run_single(self, data: DataProto) -> dict[str, Any]:
        data = data[-1:]
        fields = data.non_tensor_batch
        prompt_width, mask = data.batch["prompts"].shape[-1], data.batch["attention_mask"][0]
        prompt_token_count, token_count = int(mask[:prompt_width].sum()), int(mask[prompt_width:].sum())
        rollout_config = self.config.actor_rollout_ref.rollout
        max_tokens = rollout_config.response_length
        if context_length := rollout_config.get("max_model_len"):
            max_tokens = min(max_tokens, context_length - prompt_token_count)
        last_token_id = int(data.batch["responses"][0, token_count - 1]) if token_count else None
        details: dict[str, Any] = {
            "truncated": token_count >= max_tokens and last_token_id != self.tokenizer.eos_token_id
        }
        prompt_ids = data.batch["prompts"][0][mask[:prompt_width].bool()]
        if ends_in_start_tag(self.tokenizer.decode(prompt_ids[-_PROMPT_SUFFIX_TOKENS:])):
            details["reasoning_token_ids"] = data.batch["responses"][0, :token_count].tolist()
        if fields["data_source"][0] == _DATA_SOURCE:
            # verl counts steps from 1, and step N samples from the checkpoint global_step_{N-1}.
            details |= {"tokens": token_count, "step": max(0, int(fields["global_steps"][0]) - 1)}
        extra_info = fields["extra_info"][0] if "extra_info" in fields else {}
        data.non_tensor_batch = fields | {"extra_info": np.array([extra_info | details])}
        return await super().run_single(data)

    async def _compute_score(self, **arguments: Any) -> Any:
        row = arguments["extra_info"]
        token_ids = row.pop("reasoning_token_ids", None)  # set if the prompt ends in `<think>`
        if token_ids is not None and arguments["data_source"] in (_DATA_SOURCE, _EXPORT_DATA_SOURCE):
            arguments["solution_str"] = restore_reasoning_tags(arguments["solution_str"], token_ids, self.tokenizer)
        if arguments["data_source"] == _DATA_SOURCE:
            rollout = Rollout(row["id"], arguments["solution_str"], row["truncated"], row["tokens"])
            [score] = await asyncio.to_thread(self._feed.report_rollouts, [rollout], row["step"])
            return self._unchecked_reward if score is None else score
        function = compute_local_score if arguments["data_source"] == _EXPORT_DATA_SOURCE else self._compute_other_score
        if inspect.iscoroutinefunction(function):
            return await function(**arguments)
        return await asyncio.to_thread(partial(function, **arguments))


def _create_client(options: Any) -> FeedClient:
    return FeedClient(**{name: options[name] for name in _CLIENT_OPTIONS if name in options})
