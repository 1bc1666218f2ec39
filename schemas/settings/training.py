"""Settings for training and promoting checkpoints."""

from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta

from ..errors import UserError
from ..problem import describe_field
from .section import PositiveFloat, PositiveInt, SettingsSection

GpuIndexes = tuple[Annotated[int, Meta(ge=0)], ...]


class TrainingMethod(StrEnum):
    SFT = "sft"
    GRPO = "grpo"


class PromotionPolicy(StrEnum):
    BETTER = "better"
    ALWAYS = "always"
    NEVER = "never"


class RolloutEngine(StrEnum):
    AUTO = "auto"
    VLLM = "vllm"
    TRANSFORMERS = "transformers"


class TrainingSettings(SettingsSection, frozen=True, kw_only=True):
    method: Annotated[
        TrainingMethod, describe_field("For the student: sft on worked solutions, or grpo on the grader")
    ] = TrainingMethod.SFT
    lora: Annotated[bool, describe_field("Train a LoRA adapter, which a running vLLM can load")] = True
    lora_rank: Annotated[int, describe_field("LoRA rank; vLLM's default limit is 16", ge=1, le=512)] = 16
    student_base: Annotated[str | None, describe_field("The student's weights, if its spec is a URL")] = None
    generator_base: Annotated[str | None, describe_field("A generator's initial weights; by default the teacher's")] = (
        None
    )
    folder: Annotated[str | None, describe_field("Checkpoint directory; by default HOME/checkpoints")] = None

    gpus: Annotated[GpuIndexes, describe_field("GPUs to train on, one rank each; empty to select one")] = ()
    scorer_device: Annotated[
        Literal["auto", "cpu"], describe_field("Where a run loads the scorer; auto is the first training GPU")
    ] = "auto"

    rows: Annotated[int, describe_field("Maximum rows per round", ge=1, le=1_000_000)] = 1000
    review_share: Annotated[float, describe_field("Fraction of a batch taken from passed problems", ge=0, lt=1)] = 0.2
    min_new_rows: Annotated[int, describe_field("With --every, a round waits for this many new rows", ge=0)] = 200

    epochs: Annotated[float, describe_field("Passes over a round's rows", gt=0)] = 1.0
    learning_rate: Annotated[PositiveFloat | None, describe_field("By default chosen by method and model size")] = None
    step_rows: Annotated[int, describe_field("Sequences in one optimiser step, over all devices", ge=1)] = 16
    device_rows: Annotated[int, describe_field("Sequences on a device at once; lower it if memory runs out", ge=1)] = 8
    packing: Annotated[bool | None, describe_field("Pack sequences without padding; on by default")] = None
    max_length: Annotated[
        Annotated[int, Meta(ge=16)] | None, describe_field("Longer rows are excluded from sft; default from the model")
    ] = None
    save_steps: Annotated[int, describe_field("Steps between the saves that a killed job resumes from", ge=1)] = 20
    seed: Annotated[int, describe_field("Random seed for row sampling and training", ge=0, lt=2**32)] = 0

    generations: Annotated[int, describe_field("Completions per prompt in grpo", ge=2)] = 8
    tiers: Annotated[
        tuple[PositiveInt, ...], describe_field("Token limits of grpo's tiers; empty to derive them from the model")
    ] = ()
    generator_tokens: Annotated[
        PositiveInt | None, describe_field("Token limit of a generator completion; default from the model")
    ] = None
    rollouts: Annotated[
        RolloutEngine, describe_field("What samples in grpo: vllm or transformers; auto is vllm on a GPU")
    ] = RolloutEngine.AUTO
    rollout_gpus: Annotated[GpuIndexes, describe_field("GPUs for grpo's vLLM; empty to share the training GPUs")] = ()
    rollout_memory_share: Annotated[
        float, describe_field("Fraction of a training GPU's memory for grpo's vLLM", gt=0, lt=1)
    ] = 0.4

    promote: Annotated[PromotionPolicy, describe_field("better (no worse on held-out families), always or never")] = (
        PromotionPolicy.BETTER
    )
    held_out_share: Annotated[float, describe_field("Fraction of new families in the test split", ge=0, lt=1)] = 0.1
    held_out_rows: Annotated[int, describe_field("Maximum test rows for scoring a checkpoint", ge=0)] = 200
    tolerance: Annotated[float, describe_field("Score decrease that still counts as no worse", ge=0)] = 0.0

    def __post_init__(self) -> None:
        for name, gpus in (("gpus", self.gpus), ("rollout_gpus", self.rollout_gpus)):
            if len(set(gpus)) < len(gpus):
                raise UserError(f"training.{name} is {list(gpus)}, which lists a GPU twice")
