"""Read text, lists and chat messages from the cells of a record."""

import ast
import json
import math
import re
import warnings
from contextlib import suppress
from typing import Any

from ...schemas.records import InvalidCell
from ...schemas.text import sanitize_text
from .errors import UnusableRowError

_USER_ROLES = {"user", "human"}
_ASSISTANT_ROLES = {"assistant", "gpt", "model"}
_MAX_PLACEHOLDER_CHARS = 40
# "Na" and "none" can be answers, so `NA` and `None` match only as R and Python write them.
_PLACEHOLDER = re.compile(
    r"[-–—?.…_ ]*|(?-i:NA|None|NONE|NaT)|<na>|#?n/a|n\.a\.?|-?nan|null|\\N|tb[ad]|todo|unknown|missing|omitted|pending"
    r"|not[ _-]?(?:found|available|applicable|given|provided|specified)|no[ _-]?answer(?: given| provided)?"
    r"|to be (?:determined|added|confirmed)|see (?:the )?(?:solution|explanation|above|below)\.?"
    r"|answers? (?:may|will) vary\.?|略|(?:证明)?见解析|#[A-Z/0]{3,12}[!?]|#(?:error|nv)|#{3,}|err:\d+",
    re.IGNORECASE,
)
# numpy prints an array with no commas, and Python would concatenate its adjacent strings.
_ARRAY_ITEM = re.compile(r"""('(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|\})(\s+(?=['"{]))?""")


def read_text(cell: Any) -> str:
    """Return a scalar `cell` as sanitized text, or "" if it is null."""
    if isinstance(cell, str):
        text = cell if cell.isascii() and "\0" not in cell else sanitize_text(cell).replace("\xa0", " ")
        return text.replace("\r\n", "\n")
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, InvalidCell):
        raise UnusableRowError(cell.cause)
    if isinstance(cell, list | tuple | dict | bytes):
        raise UnusableRowError(f"expected text but found a {type(cell).__name__}; select the column with a flag")
    return str(cell)


def read_texts(cell: Any) -> list[str]:
    """Return the non-blank items of a list `cell` as text. A scalar is treated as a list of one item."""
    if isinstance(cell, list):
        return [text for item in cell if (text := read_text(item).strip())]
    return [text] if cell is not None and (text := read_text(cell).strip()) else []


def is_placeholder(text: str) -> bool:
    """Return whether `text` is blank or stands for a missing value, as `N/A`, `nan` and `#VALUE!` do."""
    return len(text) <= _MAX_PLACEHOLDER_CHARS and _PLACEHOLDER.fullmatch(text.strip()) is not None


def is_missing(cell: Any) -> bool:
    """Return whether `cell`, of any type, contains only nulls and placeholders."""
    if isinstance(cell, str):
        return cell in ("[]", "{}") or is_placeholder(cell)
    if isinstance(cell, list | dict):
        return all(map(is_missing, cell.values() if isinstance(cell, dict) else cell))
    return cell is None or cell == b"" or (isinstance(cell, float) and math.isnan(cell))


def parse_python(source: str) -> ast.Module | None:
    """Return the syntax tree of `source`, or None if it is not valid Python."""
    try:
        with warnings.catch_warnings(action="ignore"):  # published programs often have invalid escapes such as "\d"
            return ast.parse(source)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return None


def parse_container(cell: Any, prefixes: tuple[str, ...] = ("['", '["', "[]")) -> Any:
    """Parse a list or object serialized as JSON, or printed by Python or numpy.

    Return `cell` unchanged if it does not start with one of `prefixes` or cannot be parsed.
    """
    if not (isinstance(cell, str) and cell.startswith(prefixes) and cell.rstrip().endswith(("]", "}"))):
        return cell
    for parse in (json.loads, _parse_literal):
        try:
            return parse(cell)
        except SyntaxError, ValueError, TypeError, RecursionError, MemoryError:
            continue
    return cell


def _parse_literal(source: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(_ARRAY_ITEM.sub(lambda item: item[1] + ("," if item[2] else ""), source))


def decode_bytes_literal(text: str) -> str:
    """Return the decoded content of a `b'...'` literal, and any other `text` unchanged."""
    if text.startswith(("b'", 'b"')) and text.endswith(text[1]):
        with suppress(SyntaxError, ValueError):
            if isinstance(content := _parse_literal(text), bytes):
                return read_text(content.decode()).strip()
    return text


def is_chat(cell: Any) -> bool:
    turns = parse_container(cell, ("[{",))
    return isinstance(turns, list) and bool(turns) and isinstance(turns[0], dict)


def read_question_and_reply(cell: Any) -> tuple[str, str]:
    """Return the user turn of a chat and the assistant's reply. For plain text, the reply is ""."""
    turns = parse_container(cell, ("[{",))
    if not isinstance(turns, list):
        return read_text(turns), ""
    question, reply = None, None
    for turn in turns:
        if not isinstance(turn, dict):
            raise UnusableRowError("expected text or a chat but found a list; pass --statement-column")
        role = str(turn.get("role") or turn.get("from")).lower()
        if role in _ASSISTANT_ROLES:
            reply = turn
        elif role in _USER_ROLES:
            if question is not None:
                raise UnusableRowError("the chat has several user turns, so it is unclear which is the problem")
            question = _read_turn_content(turn)
    return question or "", _read_turn_content(reply) if reply else ""


def _read_turn_content(turn: dict[str, Any]) -> str:
    content = turn.get("content", turn.get("value"))
    if not isinstance(content, list):
        return read_text(content)
    if not all(isinstance(part, dict) and part.get("type", "text") == "text" for part in content):
        raise UnusableRowError("the chat has non-text content, such as an image")
    return "\n".join(read_text(part.get("text")) for part in content)
