"""Renders a model's chat template without transformers, to detect how the model reasons and ends a turn."""

import re
import time
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ....schemas.model_profile import ReasoningFormat
from ....schemas.reasoning import THINK_END_TAG, THINK_START_TAG

_QUESTION, _REASONING, _ANSWER = "QuestionText", "ReasoningText", "AnswerText"
# These tags mark tokens for transformers' loss mask, and render nothing.
_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*)(end)?generation(\s*[-+]?%\})")
_EMPTY_REASONING_SUFFIXES = (THINK_END_TAG, "<channel|>")  # a prompt that ends in one has reasoning disabled


class ChatTemplate:
    """A Jinja chat template with fixed `variables`. The constructor raises `ValueError` if it cannot be rendered."""

    def __init__(self, source: str, variables: dict[str, Any]) -> None:
        self._source = source
        question = {"role": "user", "content": _QUESTION}
        answer = {"role": "assistant", "content": _ANSWER}
        answer |= dict.fromkeys(("reasoning_content", "reasoning", "thinking"), _REASONING)
        # The template is downloaded code, so it runs in the same sandbox as in transformers.
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        variables = {"raise_exception": _raise_template_error, "strftime_now": time.strftime, "tools": None} | variables
        try:
            template = environment.from_string(_GENERATION_TAG.sub(_replace_generation_tag, source))
            prompt = template.render(variables, messages=[question], add_generation_prompt=True)
            conversation = template.render(variables, messages=[question, answer], add_generation_prompt=False)
        except (TemplateError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
            raise ValueError(f"its chat template cannot be rendered: {error}") from None
        self._prompt_suffix = prompt.rpartition(_QUESTION)[2].rstrip()
        self._answer_prefix, _, self.answer_suffix = conversation.rpartition(_QUESTION)[2].partition(_ANSWER)

    def detect_reasoning_format(self) -> ReasoningFormat:
        if self._prompt_suffix.endswith(THINK_START_TAG):
            return ReasoningFormat.THINK_OPEN
        if self._prompt_suffix.endswith(_EMPTY_REASONING_SUFFIXES):
            return ReasoningFormat.NONE
        if "<|channel|>final" in self._answer_prefix:
            return ReasoningFormat.HARMONY
        if THINK_END_TAG in self._source:  # some templates mention the tag only to remove earlier turns' reasoning
            return ReasoningFormat.THINK
        return ReasoningFormat.OTHER if _REASONING in self._answer_prefix else ReasoningFormat.NONE


def _replace_generation_tag(match: re.Match[str]) -> str:
    return f"{match[1]}{'endif' if match[2] else 'if true'}{match[3]}"


def _raise_template_error(message: str) -> NoReturn:
    raise TemplateError(message)
