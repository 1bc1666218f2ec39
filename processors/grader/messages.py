"""Access to the text of a prompt or completion, which a trainer passes as a string or as chat messages."""

from collections.abc import Mapping, Sequence
from typing import Any

Conversation = str | Sequence[Mapping[str, Any]]


def get_message_text(conversation: Conversation, role: str) -> str:
    """Return the text of the last message from `role`, or `conversation` itself if it is a string."""
    if isinstance(conversation, str):
        return conversation
    messages = (message for message in reversed(conversation) if message.get("role", role) == role)
    content = next(messages, {}).get("content")
    return content if isinstance(content, str) else "".join(part.get("text") or "" for part in content or ())
