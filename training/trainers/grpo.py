"""Group relative policy optimization (GRPO) with TRL."""

import logging
import math
import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import datasets
import torch
from trl import GRPOConfig, GRPOTrainer  # pyright: ignore[reportPrivateImportUsage]

from ...schemas.protocols import Completion
from ...schemas.settings.training import TrainingSettings
from ...schemas.text import derive_random_seed
from ..trainer_inputs import ProfiledModel, Prompt, RolloutRequest, SampledTokens
from .chat_encoding import ChatEncoder
from .distributed import map_on_main_process, run_on_main_process
from .training_loop import Metrics, build_training_arguments, limit_device_rows, run_training

log = logging.getLogger(__name__)

# Maps prompt indexes and their completions to rewards. A reward of None excludes its completion from the update.
type RewardFunction = Callable[[list[int], list[Completion]], Sequence[float | None]]
# Maps the directory of the current policy, and requests, to the sampled tokens.
type RolloutFunction = Callable[[Path, list[RolloutRequest]], list[SampledTokens]]
# Maps the prompt indexes of a batch, and the step, to prompts.
type PromptFunction = Callable[[list[int], int], list[Prompt]]

_LEARNING_RATE_FACTOR = 0.05  # relative to SFT
_MAX_TRUNCATED_SHARE = 0.5
_ASSUMED_PROMPT_TOKENS = 1024  # sizes the device batch when the prompts are not known in advance


class EncodedPromptTrainer(GRPOTrainer):
    """Uses the prompt tokens of inference. TRL's own encoding of a text prompt can add special tokens."""

    encoder: ChatEncoder
    prompt_function: PromptFunction | None
    prompts: Sequence[Prompt]  # by index, unless there is a `prompt_function`
    prompt_ids_by_text: dict[str, list[int]]  # of the current batch

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        # The prompts are chosen here, because the loader reads ahead, and reads consumed batches again on resume.
        indexes = [row["index"] for row in inputs]
        if sample_prompts := self.prompt_function:
            prompts = map_on_main_process(lambda items: sample_prompts(items, self.state.global_step), indexes)
        else:
            prompts = [self.prompts[index] for index in indexes]
        ids_by_prompt = {prompt: self.encoder.encode_prompt(prompt) for prompt in set(prompts)}
        texts_by_prompt = {prompt: str(self._tokenizer.decode(ids)) for prompt, ids in ids_by_prompt.items()}
        self.prompt_ids_by_text = {texts_by_prompt[prompt]: ids for prompt, ids in ids_by_prompt.items()}
        rows = [row | {"prompt": texts_by_prompt[prompt]} for row, prompt in zip(inputs, prompts, strict=True)]
        return super()._generate_and_score_completions(rows)

    def _tokenize_prompts(self, prompts: list[str]) -> tuple[list[list[int]], None]:
        return [self.prompt_ids_by_text[prompt] for prompt in prompts], None

    def _compute_loss(self, model: Any, inputs: dict[str, Any]) -> Any:
        # TRL corrects for the sampler's probabilities only with `use_vllm`, which elsewhere calls its own vLLM client.
        self.use_vllm = "sampling_per_token_logps" in inputs
        try:
            return super()._compute_loss(model, inputs)
        finally:
            self.use_vllm = False


def train_grpo(
    source: ProfiledModel,
    prompts: Sequence[Prompt] | int,
    reward_function: RewardFunction,
    max_tokens: int,
    settings: TrainingSettings,
    work_directory: Path,
    rollout_function: RolloutFunction | None = None,
    prompt_function: PromptFunction | None = None,
) -> tuple[Path, Metrics]:
    """Train `source` on completions of up to `max_tokens` tokens. Return the output directory and the metrics.

    If `prompts` is a count, `prompt_function` supplies them before each step. Without `rollout_function`, transformers
    samples the completions. Only rank 0 calls the three functions.
    """
    os.environ["TRL_EXPERIMENTAL_SILENCE"] = "1"  # TRL warns about `rollout_func`
    known_prompts, prompt_count = ((), prompts) if isinstance(prompts, int) else (prompts, len(prompts))

    def create_trainer(model: Any, tokenizer: Any) -> GRPOTrainer:
        encoder = ChatEncoder(tokenizer, model, source)
        prompt_lengths = (len(encoder.encode_prompt(prompt)) for prompt in known_prompts)
        max_prompt_length = max(prompt_lengths, default=_ASSUMED_PROMPT_TOKENS)

        def compute_rewards(completion_ids: list[list[int]], index: list[int], **_: Any) -> list[float | None]:
            """Adapt TRL's reward interface, which passes each dataset column, such as `index`, by keyword."""
            pairs = list(zip(index, map(encoder.decode_completion, completion_ids), strict=True))
            return map_on_main_process(lambda pairs: reward_function(*map(list, zip(*pairs, strict=True))), pairs)

        def sample_rollouts(texts: list[str], trainer: Any) -> dict[str, Any]:
            assert rollout_function
            batch_ids = [trainer.prompt_ids_by_text[text] for text in texts]
            requests = _build_requests(batch_ids, max_tokens, source, encoder.stop_token_ids, trainer)
            samples = _sample_from_saved_policy(trainer, requests, rollout_function)
            return {
                "prompt_ids": batch_ids,
                "completion_ids": [sample.token_ids for sample in samples],
                "logprobs": [sample.log_probabilities for sample in samples],
            }

        device_settings = limit_device_rows(settings, max_prompt_length + max_tokens)
        config = GRPOConfig(
            **build_training_arguments(
                model, device_settings, work_directory, settings.generations, _LEARNING_RATE_FACTOR
            ),
            num_generations=settings.generations,
            max_completion_length=max_tokens,
            generation_kwargs={"eos_token_id": encoder.stop_token_ids},
        )
        prompts_per_step = (config.generation_batch_size or 0) // settings.generations
        trainer = EncodedPromptTrainer(
            model,
            compute_rewards,  # pyright: ignore[reportArgumentType]
            config,
            train_dataset=_build_dataset(prompt_count, prompts_per_step, should_repeat=not prompt_function),
            processing_class=tokenizer,
            rollout_func=sample_rollouts if rollout_function else None,
        )
        trainer.encoder, trainer.prompts, trainer.prompt_function = encoder, known_prompts, prompt_function
        trainer.eos_token_ids = encoder.stop_token_ids
        return trainer

    output_directory, metrics = run_training(source.weights, settings, work_directory, create_trainer)
    if (truncated_share := metrics.get("truncated_share", 0)) > _MAX_TRUNCATED_SHARE:
        log.warning(
            "%.0f%% of the completions reached the limit of %d tokens, so the reward mostly measured length; raise "
            "the role's max_tokens, and training.tiers or training.generator_tokens if set",
            100 * truncated_share,
            max_tokens,
        )
    return output_directory, metrics


def _build_requests(
    prompt_ids: list[list[int]], max_tokens: int, source: ProfiledModel, stop_token_ids: list[int], trainer: Any
) -> list[RolloutRequest]:
    """Return a request for each prompt, within the model's context and with a seed of its own."""
    context_length = source.profile.context_length
    batch_key = trainer.args.seed, trainer.state.global_step, trainer.args.process_index
    return [
        RolloutRequest(
            ids,
            max(1, min(max_tokens, context_length - len(ids))) if context_length else max_tokens,
            stop_token_ids,
            derive_random_seed(*batch_key, position),
        )
        for position, ids in enumerate(prompt_ids)
    ]


def _sample_from_saved_policy(
    trainer: Any, requests: list[RolloutRequest], rollout_function: RolloutFunction
) -> list[SampledTokens]:
    policy_directory = Path(trainer.args.output_dir, "policy").resolve()
    trainer.save_model(str(policy_directory))
    torch.cuda.empty_cache()  # a server that shares this GPU checks the free memory when it starts
    samples = map_on_main_process(lambda all_requests: rollout_function(policy_directory, all_requests), requests)
    run_on_main_process(lambda: shutil.rmtree(policy_directory))
    return samples


def _build_dataset(prompt_count: int, prompts_per_step: int, should_repeat: bool) -> datasets.Dataset:
    """Return prompt indexes padded to a multiple of `prompts_per_step`, because TRL drops a partial batch."""
    padded_length = math.ceil(prompt_count / prompts_per_step) * prompts_per_step
    indexes = [position % prompt_count if should_repeat else position for position in range(padded_length)]
    return datasets.Dataset.from_dict({"prompt": [""] * padded_length, "index": indexes})
