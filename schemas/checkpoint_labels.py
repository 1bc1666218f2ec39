"""The values of `diagnoses.checkpoint`. A pass rate depends on the weights and on the prompt, so a label names both."""

import re

from .model_spec import TRAINER_STUDENT
from .settings.prompt import PromptSettings
from .text import compute_hash

STEP_PREFIX = f"{TRAINER_STUDENT}-step-"  # of the checkpoint id of a trainer's step

_PROMPT_SUFFIX = re.compile(r"@prompt-[0-9a-f]{8}$")
_DEFAULT_PROMPT = PromptSettings()


def build_checkpoint_label(checkpoint_id: str, prompt: PromptSettings) -> str:
    """Return `checkpoint_id`, followed by a hash of `prompt` unless that is the default."""
    if prompt == _DEFAULT_PROMPT:
        return checkpoint_id
    return f"{checkpoint_id}@prompt-{compute_hash(prompt.system, prompt.template, prompt.code_template)[:8]}"


def get_checkpoint_id(label: str) -> str:
    """Return the checkpoint id or base model name in `label`."""
    return _PROMPT_SUFFIX.sub("", label)
