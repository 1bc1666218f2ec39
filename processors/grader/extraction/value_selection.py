"""Selection of the value that a sentence asserts, from all the values that it mentions."""

import re

from ..answer_order import find_label_order, get_requested_names
from ..lexicon import compile_phrases
from ..parsing.normalization import normalize_notation
from ..parsing.scalar_parser import parse_compound_quantity
from ..question import Question
from .cue_phrases import is_negated
from .mention_scoring import FILLER_WORDS, PREPOSITION, SUBORDINATE_CLAUSE, is_asserted, is_predicate, score_mention
from .mentions import Mention

_ONLY_FILLER_WORDS = re.compile(rf"\W*{FILLER_WORDS}\W*", re.I)
_BOUND = compile_phrases(
    r"at least|at most|up to|over|under|above|below|nearly|almost|(?:more|less|greater|fewer|larger|smaller) than",
    after=" $",
)
_REQUESTS_EXTREMUM = r"least|most|minim|maxim|\w+est\b|need|must|require"
_NON_VALUE_PREFIX = compile_phrases(
    r"(?:page|problem|question|step|chapter|section|lesson|exercise|figure|equation|formula|case|part|method) \(?",
    r"the (?:first|last) |answer has |divisible by ",
    r"I(?:'ve| have)? (?:thought|tried|spent|looked|worked|checked|considered|read)\b[^,]*",
    after="$",
)
_LIST_SEPARATOR = re.compile(
    r"(?P<noun>(?: [a-zA-Z%]+){0,3}?)(?:,|,? \(?(?P<word>and|or|to|but(?= it (?:could|might|may)))"
    r"(?:,? (?:maybe|perhaps|possibly|else|about|approximately|equivalently|rather|even"
    r"|it|is|could|might|may|also|be))*,?) "
)
_CALCULATION = re.compile(r"\d ?[-+*/×x] ?\$?\d.*=")


def select_value(mentions: list[Mention], question: Question, follows_marker: bool = False) -> str | None:
    """Return the asserted value together with any values listed next to it, or None if no value is asserted.

    `follows_marker` means that the sentence is introduced by an answer marker such as `The answer is`.
    """
    candidates = [mention for mention in mentions if not _is_negated_or_bound(mention, question)]
    if not candidates:
        return None
    if named_values := select_named_values(candidates, question):
        return named_values
    if count := _get_list_count(candidates, question):
        return count
    if follows_marker and _ONLY_FILLER_WORDS.fullmatch(candidates[0].left_context) and not candidates[0].is_operand:
        return _join_adjacent_values(candidates[0], candidates, question)
    scores = [score_mention(mention, question) for mention in candidates] if candidates[1:] else [0]
    top_mentions = [mention for mention, score in zip(candidates, scores, strict=True) if score == max(scores)]
    best_mention = top_mentions[-1] if top_mentions[-1].is_result or is_predicate(top_mentions[-1]) else top_mentions[0]
    if best_mention.is_operand or _NON_VALUE_PREFIX.search(best_mention.left_context):
        return None
    return (
        _join_adjacent_values(best_mention, candidates, question)
        if follows_marker or is_asserted(best_mention, question)
        else None
    )


def select_named_values(mentions: list[Mention], question: Question) -> str | None:
    """Return the values of a sentence like `The remainder is 2 and the quotient is 7`, in the order of `question`."""
    if len(mentions) < 2 or not get_requested_names(question):
        return None
    starts = [0, *(mention.end for mention in mentions[:-1])]
    candidates = [
        (mention, mention.before[start:])
        for mention, start in zip(mentions, starts, strict=True)
        if not mention.is_operand
    ]
    for labels in (
        [prefix + mention.text for mention, prefix in candidates],
        [" ".join(mention.after.split()[:1]) for mention, _ in candidates],  # as in "7 cows and 2 hens"
    ):
        if order := find_label_order(labels, question):
            return ", ".join(candidates[index][0].format_value(question) for index in order)
    return None


def are_all_negated(mentions: list[Mention], question: Question) -> bool:
    return bool(mentions) and all(_is_negated_or_bound(mention, question) for mention in mentions)


def _is_negated_or_bound(mention: Mention, question: Question) -> bool:
    """Return whether `mention` is negated, or is a bound such as `at least 9` where no extremum is requested."""
    is_bound = (
        _BOUND.search(mention.left_context[-15:])
        and not question.matches_text(_REQUESTS_EXTREMUM)
        and not mention.is_given_number(question)
    )
    return bool(is_bound) or is_negated(mention.left_context, mention.after)


def _get_list_count(mentions: list[Mention], question: Question) -> str | None:
    """Return the 3 of `There are 3 of them: 2, 5, 7`, if `question` asks for a count and the list has that length."""
    count, *items = mentions
    is_count = len(items) > 2 and count.text == str(len(items)) and items[0].before.endswith(": ")
    if is_count and question.counted_nouns and all(item.before.endswith((", ", " and ")) for item in items[1:]):
        return count.text
    return None


def _join_adjacent_values(selected_mention: Mention, mentions: list[Mention], question: Question) -> str:
    """Format `selected_mention` together with the mentions that are listed before and after it."""
    first_index = last_index = mentions.index(selected_mention)
    text = selected_mention.format_value(question)
    while first_index and (separator := _get_separator(mentions[first_index - 1], mentions[first_index], question)):
        first_index -= 1
        text = mentions[first_index].format_value(question) + separator + text
    while last_index + 1 < len(mentions) and (
        separator := _get_separator(mentions[last_index], mentions[last_index + 1], question)
    ):
        last_index += 1
        text += separator + mentions[last_index].format_value(question)
    return text


def _get_separator(left: Mention, right: Mention, question: Question) -> str | None:
    """Return the text with which to join two consecutive mentions, or None if they are not parts of one answer."""
    gap = right.before[left.end :].replace("**", "")
    if gap == " out of " and question.matches_request("probab|fraction|chance"):
        return "/"
    if gap in (" R ", " remainder ") and "quotient" in get_requested_names(question):
        return gap
    if re.fullmatch(r" [a-z]+ (?:and )?", gap) and parse_compound_quantity(
        normalize_notation(left.text + gap + right.format_value(question))
    ):
        return " "
    if not (match := _LIST_SEPARATOR.fullmatch(gap)):
        return None
    if match["word"] in ("or", "but"):
        return " or "
    if match["word"] == "to":
        return None if match["noun"] or left.left_context.endswith("from ") else " to "
    has_calculation = _CALCULATION.search(left.text) or _CALCULATION.search(right.text)
    are_distinct = left.has_counted_noun(question) != right.has_counted_noun(question) or left.is_bold != right.is_bold
    if has_calculation or are_distinct:
        return None
    if match["noun"] and (left.is_given_number(question) or right.is_given_number(question)):
        return None
    if match["word"]:
        return None if gap.startswith(", and") and right.after.startswith(" is ") else " and "
    return None if SUBORDINATE_CLAUSE.search(left.left_context) or PREPOSITION.search(left.left_context) else ", "
