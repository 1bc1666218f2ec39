"""The normal forms by which statements are compared: wording, template, facts and a sketch of the vocabulary."""

import re
import zlib
from functools import lru_cache, reduce
from operator import or_

from .hash_index import hash_text
from .tokens import MATHS_COMMA_TOKEN, is_number, tokenize_statement
from .vocabulary import AFFIX_WORDS, KEYWORDS, MULTIPLIERS, NUMBER_WORDS, PRONOUNS, SCALES, STOP_WORDS

SKETCH_BITS = 512
NUMBER_PLACEHOLDER = "#"
LETTER_PLACEHOLDER = "x"

_NUMBER_RUN = re.compile(r"#(?: (?:and )?#)+")
_SIGN = re.compile(r"- (?<=[a-z]{2} - )(?=#)|- (?<=[(=\[] - )(?=#)|- (?<=# ¦ - )(?=#)")
_OPERATORS = frozenset("+-*/^=<>≤≥≠!|'")

_cache_by_token = lru_cache(maxsize=1 << 16)


def normalize_wording(tokens: list[str]) -> str:
    """Return a string that is equal for statements that differ only in case, spacing and punctuation."""
    return "".join(map(_normalize_token, tokens))


def build_template(tokens: list[str]) -> str:
    """Return space-separated tokens with numbers, single letters, pronouns and plurals normalized."""
    text = " ".join(filter(None, map(convert_to_template_token, tokens)))
    if "- #" in text:
        text = _SIGN.sub("", text)
    if MATHS_COMMA_TOKEN in text:
        text = text.replace(f"{MATHS_COMMA_TOKEN} ", "")
    return _NUMBER_RUN.sub(NUMBER_PLACEHOLDER, text)


def extract_facts(tokens: list[str]) -> tuple[str, ...]:
    """Return the numbers, operators and keywords, which a paraphrase preserves.

    They are in their original order if the statement has an operator, and otherwise sorted and deduplicated.
    """
    facts = list(filter(None, map(_extract_fact, tokens)))
    if not NUMBER_WORDS.keys().isdisjoint(facts):
        facts = _convert_number_words(facts)
    if _OPERATORS.isdisjoint(tokens):
        # "One" may be a pronoun, which a paraphrase can add or remove.
        return tuple(sorted(set(facts) - {"1"}))
    return tuple(facts)


def compute_sketch(tokens: list[str]) -> int:
    """Return a bit set with one hashed bit for each word that is not a stop word, a name or a fact."""
    return reduce(or_, map(_get_sketch_bit, tokens), 0)


def compute_similarity(first_sketch: int, second_sketch: int) -> float:
    """Return the Jaccard similarity of two sketches."""
    union_size = (first_sketch | second_sketch).bit_count()
    return (first_sketch & second_sketch).bit_count() / union_size if union_size else 1.0


@lru_cache(maxsize=1 << 12)
def hash_answer(answer: str) -> int:
    """Return a hash that is equal for notations such as 1,080, $1080 and 1080.0."""
    tokens = tokenize_statement(answer)
    return hash_text(" ".join(_normalize_number(token) if is_number(token) else token.lower() for token in tokens))


def is_case_sensitive(statement: str) -> bool:
    """Return whether `statement` uses a letter in both cases, as in "radii r and R"."""
    letters = set(re.findall(r"(?<![\w'’])(?<![.?!] )(?<!^)[A-Za-z](?!\w)", statement))
    return any(letter.swapcase() in letters for letter in letters)


@_cache_by_token
def convert_to_template_token(token: str) -> str:
    word = token.lower()
    if is_number(word) or word in NUMBER_WORDS or word in MULTIPLIERS:
        return NUMBER_PLACEHOLDER
    if word in AFFIX_WORDS:
        return ""
    if word in PRONOUNS:
        return "they"
    if word == "an" or (len(word) == 1 and word.isascii() and word.isalpha()):
        return LETTER_PLACEHOLDER
    return "%" if word == "percent" else _strip_plural(word)


def _strip_plural(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 else word


@_cache_by_token
def _normalize_token(token: str) -> str:
    # The comma distinguishes "1 2" from "12".
    return token + "," if is_number(token) else token.casefold()


@_cache_by_token
def _extract_fact(token: str) -> str:
    word = token.lower()
    if is_number(word):
        return _normalize_number(word)
    if word in NUMBER_WORDS or word in _OPERATORS or word == "%":
        return word
    return MULTIPLIERS.get(word) or KEYWORDS.get(word, "")


@_cache_by_token
def _get_sketch_bit(token: str) -> int:
    word = token.lower()
    if not token.isalpha() or token.istitle() or word in STOP_WORDS or word in AFFIX_WORDS or _extract_fact(token):
        return 0
    # The first five letters approximate the stem, so that "collects" matches "collected".
    return 1 << zlib.crc32(_strip_plural(word)[:5].encode()) % SKETCH_BITS


def _normalize_number(number: str) -> str:
    integer_part, _, fraction = number.partition(".")
    return f"{integer_part.lstrip('0') or 0}.{fraction}".rstrip("0").removesuffix(".")


def _convert_number_words(facts: list[str]) -> list[str]:
    """Convert number words to digits, combining compounds such as "twenty five" and "three hundred"."""
    converted_facts: list[str] = []
    previous_value = 0
    for fact in facts:
        value = NUMBER_WORDS.get(fact)
        if value is None:
            converted_facts.append(fact)
            previous_value = 0
            continue
        if fact in SCALES and 0 < previous_value < value:
            converted_facts.pop()
            value *= previous_value
        elif previous_value >= 20 and previous_value % 10 == 0 and value < (100 if previous_value % 100 == 0 else 10):
            converted_facts.pop()
            value += previous_value
        converted_facts.append(str(value))
        previous_value = value
    return converted_facts
