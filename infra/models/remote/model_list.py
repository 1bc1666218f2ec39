"""Parses a server's list of models, and finds the model card that a name refers to."""

import msgspec
from msgspec import Struct


class ModelCard(Struct):
    id: str
    parent: str | None = None  # set for a LoRA adapter
    root: str | None = None  # the directory or hub name that the server loaded
    owned_by: str | None = None  # vLLM and SGLang put their own name here
    max_model_len: int | None = None  # vLLM and SGLang
    context_length: int | None = None  # OpenRouter and Together
    context_window: int | None = None  # Groq

    def get_context_length(self) -> int | None:
        return self.max_model_len or self.context_length or self.context_window or None


class _ModelList(Struct):
    data: list[ModelCard]


def parse_model_list(body: bytes) -> list[ModelCard] | None:
    """Return the model cards in `body`, or None if it is not a model list. Together's list is a bare array."""
    try:
        model_list = msgspec.json.decode(body, type=_ModelList | list[ModelCard])
    except ValueError:
        return None
    return model_list if isinstance(model_list, list) else model_list.data


def find_model_card(cards: list[ModelCard], name: str) -> ModelCard | None:
    """Return the card of the model `name`, or if `name` is empty, that of the only model that is not an adapter."""
    if not name:
        base_cards = [card for card in cards if card.parent is None]
        return base_cards[0] if len(base_cards) == 1 else None
    cards_by_id = {card.id: card for card in cards}
    # Gemini lists a model with a prefix, and Ollama with a tag.
    return cards_by_id.get(name) or cards_by_id.get(f"models/{name}") or cards_by_id.get(f"{name}:latest")
