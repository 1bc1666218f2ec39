"""Text size limits, sanitization, and the hashes from which ids and random seeds are derived."""

import hashlib
import re
import unicodedata
from contextlib import suppress

MAX_STATEMENT_CHARS = 20_000
MAX_SOLUTION_CHARS = 100_000
MAX_REPLY_CHARS = 400_000

_INVALID_CHARACTERS = re.compile("[\x00\ud800-\udfff]")


def sanitize_text(text: str) -> str:
    """Replace NULs and lone surrogates, which are valid in JSON but rejected by Arrow or its readers."""
    if "\0" not in text:
        with suppress(UnicodeEncodeError):
            text.encode()  # finds a lone surrogate several times faster than the pattern
            return text
    return _INVALID_CHARACTERS.sub("\ufffd", text)


def format_single_line(text: str, max_chars: int) -> str:
    """Return up to `max_chars` of `text` on one line, with no control character that a terminal would interpret."""
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())[:max_chars]


def compute_hash(*parts: object) -> str:
    """Return a deterministic 128-bit hash of `parts`, in hexadecimal."""
    return hashlib.blake2b("\x1f".join(map(str, parts)).encode(), digest_size=16).hexdigest()


def compute_problem_id(statement: str) -> str:
    """Return a hash of `statement` that ignores whitespace and Unicode composition. Case is significant in maths."""
    return compute_hash(" ".join(unicodedata.normalize("NFC", statement).split()))


def derive_random_seed(*parts: object) -> int:
    """Return a non-negative 63-bit random seed determined by `parts`."""
    return int(compute_hash(*parts)[:16], 16) >> 1
