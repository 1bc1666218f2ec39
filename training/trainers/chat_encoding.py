"""Encodes examples as the tokens that the model would produce at inference.

A chat template renders a conversation's history, which differs from what the model generates: R1-Distill's deletes
the reasoning, and Qwen3's inserts an empty think block. So the prompt is encoded as for inference, and the template
only supplies the delimiters of the reply.
"""

import re
from typing import Any, NamedTuple

from ...infra.models.local.engine.chat_format import ChatFormat
from ...infra.models.normalization import normalize_completion
from ...schemas.errors import UserError
from ...schemas.model_profile import ReasoningFormat
from ...schemas.protocols import Completion, FinishReason
from ...schemas.reasoning import THINK_END_TAG, THINK_START_TAG
from ..trainer_inputs import Example, ProfiledModel, Prompt

IGNORED_LABEL = -100  # excludes a token from the loss in torch and transformers

_REASONING, _ANSWER = "ReasoningText", "AnswerText"
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
_THINK_DELIMITERS = {  # for templates that do not render a reply's reasoning
    ReasoningFormat.THINK: (f"{THINK_START_TAG}\n", f"\n{THINK_END_TAG}\n\n"),
    ReasoningFormat.THINK_OPEN: ("", f"\n{THINK_END_TAG}\n\n"),
}
_INSIDE_THINK_TAG = re.compile(f"(?<=<)(?={THINK_START_TAG[1:]}|{THINK_END_TAG[1:]})")


class EncodedExample(NamedTuple):
    input_ids: list[int]
    context_length: int  # the number of leading tokens that are excluded from the loss

    @property
    def labels(self) -> list[int]:
        return [IGNORED_LABEL] * self.context_length + self.input_ids[self.context_length :]


class ChatEncoder:
    """Converts between messages and tokens for `model`, which was loaded from `source`."""

    def __init__(self, tokenizer: Any, model: Any, source: ProfiledModel) -> None:
        self._tokenizer = tokenizer
        self._source = source
        self._profile = source.profile
        self._chat_format = ChatFormat(tokenizer, model, source.profile.stop_token_ids)
        self.stop_token_ids = sorted(self._chat_format.stop_tokens)
        self._end_token_id = tokenizer.convert_tokens_to_ids(source.profile.end_token or tokenizer.eos_token)
        self._prompt_text = self._render_conversation()
        self._prompt_ids = tokenizer.encode(self._prompt_text, add_special_tokens=False)
        self._reasoning_delimiters = self._find_reasoning_delimiters() if source.profile.is_reasoning_model else None
        self._answer_prefix = self._find_answer_prefix()

    def encode_prompt(self, prompt: Prompt) -> list[int]:
        if prompt_ids := self._chat_format.encode_messages(prompt, self._source.template_arguments):
            return prompt_ids
        raise UserError(f"the chat template of {self._source.weights} rejects the prompt; check the prompt settings")

    def encode_example(self, example: Example) -> EncodedExample | None:
        """Return the tokens of `example`, or None if its text contains a stop token."""
        if self._profile.reasoning is ReasoningFormat.UNKNOWN:  # a guess could train a reasoning model not to think
            raise UserError(f"the reasoning format of {self._source.weights} is unknown; set student.reasoning")
        context_ids = self.encode_prompt(example.prompt)
        if self._reasoning_delimiters is None:
            reply = self._answer_prefix + example.completion
        elif example.reasoning:
            start_delimiter, end_delimiter = self._reasoning_delimiters
            reply = start_delimiter + example.reasoning + end_delimiter + example.completion
        else:
            # The empty thought is context, as it is when thinking is disabled, so that the model does not learn to
            # produce one. A base model has never seen such a block, and answers directly.
            context_ids += [] if self._profile.is_base_model else self._encode_continuation(self._answer_prefix)
            reply = example.completion
        # A base model's embeddings of the think tags may be untrained, and LoRA cannot change them. It therefore
        # spells each tag with ordinary tokens, which decode to the same text.
        pieces = _INSIDE_THINK_TAG.split(reply) if self._profile.is_base_model else [reply]
        reply_ids = [token_id for piece in pieces for token_id in self._encode_continuation(piece)]
        if not self._chat_format.stop_tokens.isdisjoint(reply_ids):
            return None
        return EncodedExample([*context_ids, *reply_ids, self._end_token_id], len(context_ids))

    def decode_completion(self, token_ids: list[int]) -> Completion:
        """Return what a backend would return for `token_ids`, with the reasoning separated from the text."""
        finish = FinishReason.STOP if token_ids[-1] in self.stop_token_ids else FinishReason.LENGTH
        text = self._chat_format.decode_tokens(token_ids)
        completion = Completion(text=text, finish=finish, completion_tokens=len(token_ids))
        return normalize_completion(completion, self._profile.reasoning is ReasoningFormat.THINK_OPEN, len(token_ids))

    def _encode_continuation(self, text: str) -> list[int]:
        """Encode `text` after a prompt, because some tokenizers add a space to the start of their input."""
        token_ids = self._tokenizer.encode(self._prompt_text + text, add_special_tokens=False)
        if token_ids[: len(self._prompt_ids)] == self._prompt_ids:
            return token_ids[len(self._prompt_ids) :]
        return self._tokenizer.encode(text, add_special_tokens=False)  # `text` merged with the prompt's last token

    def _find_answer_prefix(self) -> str:
        """Return the text between the prompt and an answer that has no reasoning."""
        prefix = self._render_reply_prefix("")
        if self._reasoning_delimiters is None:
            return "" if THINK_END_TAG in prefix else prefix
        return prefix if prefix.strip() else "".join(self._reasoning_delimiters)

    def _find_reasoning_delimiters(self) -> tuple[str, str]:
        """Return the text between the prompt and the reasoning, and that between the reasoning and the answer."""
        start_delimiter, has_reasoning, end_delimiter = self._render_reply_prefix(_REASONING).partition(_REASONING)
        if has_reasoning:
            return start_delimiter, end_delimiter
        if delimiters := _THINK_DELIMITERS.get(self._profile.reasoning):
            return delimiters
        raise UserError(
            f"the chat template of {self._source.weights} does not render {self._profile.reasoning} reasoning; "
            "set the role's reasoning to think, think_open or none"
        )

    def _render_reply_prefix(self, reasoning: str) -> str:
        """Return the template's text from the prompt to the answer, or "" if it does not continue the prompt."""
        reply = {"role": "assistant", "content": _ANSWER} | dict.fromkeys(
            _REASONING_FIELDS * bool(reasoning), reasoning
        )
        text = self._render_conversation(reply).partition(_ANSWER)[0]
        return text.removeprefix(self._prompt_text) if text.startswith(self._prompt_text) else ""

    def _render_conversation(self, *replies: dict[str, str]) -> str:
        messages = [{"role": "user", "content": "QuestionText"}, *replies]
        return self._tokenizer.apply_chat_template(
            messages, add_generation_prompt=not replies, tokenize=False, **self._source.template_arguments
        )
