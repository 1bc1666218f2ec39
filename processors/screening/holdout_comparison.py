"""Compare a statement with one holdout, allowing small edits."""

import re
from array import array
from difflib import SequenceMatcher
from itertools import islice

from msgspec import Struct

from .normal_forms import LETTER_PLACEHOLDER, build_template, convert_to_template_token
from .tokens import tokenize_statement
from .vocabulary import KEYWORDS, STOP_WORDS

_MAX_MISSING_FRACTION = 0.6  # the maximum fraction of a holdout's trigrams that any copy may lack
_REORDERED_MISSING_FRACTION = 0.2  # the same limit for a copy whose sentences are only reordered
_TRIGRAMS_PER_EDIT = 6
# A holdout of up to this many words allows no edits: changing one word makes it another problem.
EXACT_MATCH_WORD_COUNT = 12
_EDITS_PER_EXTRA_WORD = 0.25
_MIN_PROSE_WORDS = 7
_MAX_ALIGNED_TOKENS = 600
_MAX_SENTENCES = 200

_SENTENCE_END = re.compile(r"[.?](?!\d)|(?<=[!:])\s|\n|\s(?=[A-Z][a-z]|\([A-Za-z]{2}|[~\[])|(?:\\[a-z]+\{ ?)?\(A\)|\Z")


class IndexedHoldout(Struct, frozen=True):
    source: str
    tokens: tuple[str, ...]  # the tokens of the holdout's template
    names: frozenset[str]  # proper names, which a copy may change
    trigrams: array  # trigram hashes, without the trigrams that contain a name
    word_count: int
    essential_trigrams: array  # trigram hashes of the essential text; empty if that is the whole statement

    @property
    def allowed_edits(self) -> int:
        return max(0, int((self.word_count - EXACT_MATCH_WORD_COUNT) * _EDITS_PER_EXTRA_WORD))


def is_word(token: str) -> bool:
    return token.isalpha() and (len(token) > 1 or not token.isascii())


def find_proper_names(tokens: list[str]) -> frozenset[str]:
    """Return the words that are capitalized in every occurrence."""
    words = [token for token in tokens if is_word(token)]
    capitalized_words = {word.lower() for word in words if word.istitle()}.difference(words, STOP_WORDS, KEYWORDS)
    if len(words) < _MIN_PROSE_WORDS or 2 * len(capitalized_words) > len(words):
        return frozenset()
    return frozenset(filter(is_word, map(convert_to_template_token, capitalized_words)))


def _has_essential_overlap(trigrams: set[int], holdout: IndexedHoldout) -> bool:
    """Return whether `trigrams` overlap the essential text of `holdout`, not only a long shared instruction."""
    missing_count = sum(trigram not in trigrams for trigram in holdout.essential_trigrams)
    return missing_count <= _MAX_MISSING_FRACTION * len(holdout.essential_trigrams)


def is_copy(statement: str, template_tokens: list[str], trigrams: set[int], holdout: IndexedHoldout) -> bool:
    """Return whether `statement`, with the given template tokens and trigram hashes, copies `holdout`."""
    missing_count = len(holdout.trigrams) - len(trigrams.intersection(holdout.trigrams))
    if missing_count > _MAX_MISSING_FRACTION * len(holdout.trigrams) or not _has_essential_overlap(trigrams, holdout):
        return False
    is_nearly_complete = missing_count <= _REORDERED_MISSING_FRACTION * len(holdout.trigrams)
    if len(holdout.tokens) > _MAX_ALIGNED_TOKENS:  # alignment is quadratic
        return is_nearly_complete
    if holdout.word_count >= 2 * EXACT_MATCH_WORD_COUNT and is_nearly_complete:
        return True
    if missing_count > _TRIGRAMS_PER_EDIT * holdout.allowed_edits:
        return False
    if holdout.word_count < _MIN_PROSE_WORDS and not holdout.names:
        return _is_sentence_suffix(statement, holdout)
    return _count_edits(template_tokens, holdout) <= holdout.allowed_edits


def _is_sentence_suffix(statement: str, holdout: IndexedHoldout) -> bool:
    """Return whether the template of `holdout` ends a sentence of `statement`.

    "What is 2 + 3?" matches "Quick! What is 4 + 5? Explain.", but not "What is 4 + 5 * 6?".
    """
    suffix = " " + " ".join(holdout.tokens)
    for end in islice(_SENTENCE_END.finditer(statement), _MAX_SENTENCES):
        text = " " + build_template(tokenize_statement(statement[max(0, end.start() - 8 * len(suffix)) : end.start()]))
        if text.endswith(suffix):
            previous_token = text.removesuffix(suffix).rpartition(" ")[2]
            if previous_token in ("", LETTER_PLACEHOLDER) or is_word(previous_token) or is_word(holdout.tokens[0]):
                return True
    return False


def _count_edits(template_tokens: list[str], holdout: IndexedHoldout) -> int:
    """Count the edits from `holdout` to the most similar range of `template_tokens`, ignoring changed names."""
    edit_count, substitutions = 0, set()
    is_long = len(template_tokens) > _MAX_ALIGNED_TOKENS
    matcher = SequenceMatcher(None, holdout.tokens, template_tokens, autojunk=is_long)
    for operation, start, end, other_start, other_end in matcher.get_opcodes():
        if operation == "equal":
            continue
        removed_tokens = [token for token in holdout.tokens[start:end] if token not in holdout.names]
        added_tokens = template_tokens[other_start:other_end]
        if len(removed_tokens) == len(added_tokens) == 1 and is_word(removed_tokens[0]):
            substitutions.add((removed_tokens[0], added_tokens[0]))  # a repeated substitution counts once
            continue
        is_inside = start > 0 and end < len(holdout.tokens)
        edit_count += len(removed_tokens) + (is_inside and len(added_tokens) > 2 * (end - start))
    return edit_count + len(substitutions)
