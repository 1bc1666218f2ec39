"""A chat model's template and special tokens."""

from collections.abc import Iterable, Mapping
from typing import Any

from jinja2 import TemplateError

from .....schemas.protocols import Message
from .....schemas.reasoning import THINK_END_TAG, THINK_START_TAG

_DEFAULT_CONTEXT_LENGTH = 32_768
_REASONING_TOKENS = (THINK_START_TAG, THINK_END_TAG, "[THINK]", "[/THINK]", "<|channel>", "<channel|>")
_HARMONY_TOKENS = ("<|channel|>", "<|message|>", "<|start|>", "<|end|>")


class ChatFormat:
    """Converts messages to prompt tokens, and generated tokens to text."""

    def __init__(self, tokenizer: Any, model: Any, stop_token_ids: Iterable[int] = ()) -> None:
        """`stop_token_ids` are those of the model's profile, which for a base model include its end-of-turn token."""
        self._tokenizer = tokenizer
        eos_tokens = model.generation_config.eos_token_id
        eos_tokens = eos_tokens if isinstance(eos_tokens, list) else [eos_tokens]
        self.stop_tokens: set[int] = {*eos_tokens, tokenizer.eos_token_id, *stop_token_ids} - {None}
        text_config = model.config.get_text_config()
        self.context_length: int = getattr(text_config, "max_position_embeddings", _DEFAULT_CONTEXT_LENGTH)
        added_vocabulary = tokenizer.get_added_vocab()
        self.think_start_token: int | None = added_vocabulary.get(THINK_START_TAG)
        self.think_end_token: int | None = added_vocabulary.get(THINK_END_TAG)
        special_tokens = {token for token, entry in tokenizer.added_tokens_decoder.items() if entry.special}
        markers = _REASONING_TOKENS + (_HARMONY_TOKENS if _HARMONY_TOKENS[0] in added_vocabulary else ())
        self._skipped_tokens = (special_tokens - set(map(added_vocabulary.get, markers))) | self.stop_tokens

    def encode_messages(
        self, messages: tuple[Message, ...], template_arguments: Mapping[str, Any] | None = None
    ) -> list[int]:
        """Return the prompt's tokens, or an empty list if the chat template rejects `messages`."""
        turns = [{"role": message.role, "content": message.content} for message in messages]
        try:
            text = self._tokenizer.apply_chat_template(
                turns, add_generation_prompt=True, tokenize=False, **(template_arguments or {})
            )
        except (TemplateError, ValueError):
            if len(messages) < 2 or messages[0].role != "system":
                return []
            # Some templates do not support the system role.
            merged_message = Message("user", f"{messages[0].content}\n\n{messages[1].content}")
            return self.encode_messages((merged_message, *messages[2:]), template_arguments)
        return self._tokenizer.encode(text, add_special_tokens=False)

    def decode_tokens(self, tokens: list[int]) -> str:
        """Return the text of `tokens`, without special tokens other than those that delimit reasoning."""
        text_tokens = [token for token in tokens if token not in self._skipped_tokens]
        return self._tokenizer.decode(text_tokens, clean_up_tokenization_spaces=False)
