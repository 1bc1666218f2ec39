"""Extraction of an answer that a reply states in its first sentence and explains afterwards."""

import re
from fractions import Fraction

from ..lexicon import NUMBER, compile_phrases
from ..question import Question
from .cue_phrases import CONCLUSION, HEDGE, RECONSIDERATION, REFUSAL, RETRACTION, UNCERTAINTY
from .sentences import Passage
from .value_selection import select_value
from .word_answers import expects_word, extract_word_answer

_MAX_FIRST_SENTENCE_CHARS = 200
_GREETING = re.compile(r"(?i)\W*(?:sure|certainly|of course|okay|ok|(?:great|good) question|result|answer|summary)\W*")
_EXPLANATION_START = compile_phrases(
    r"in detail|details?|explanation|reason(?:ing)?|why|because|breakdown|break(?:ing)? (?:it|this|that) down|namely",
    r"here(?:'s|’s| is| are)|(?:this|that)(?:'s|’s| is| comes| follows| includes| consists)|they are|these are",
    r"specifically|to see|steps|working|proof|derivation|calculation|justification|of (?:these|those|them)",
    before=r"\W*",
)
_SETUP_WORD = compile_phrases(
    "let|given|step|suppose|assume|know|need to|to (?:find|solve|determine|calculate|compute)"
)
_INITIAL_STATE_WORD = compile_phrases(r"first|initial\w*|original\w*|start\w*|beg[aiu]n\w*|before|if")
_TOTAL_WORD = compile_phrases(
    r"in all|total|altogether|overall|combined|together|left|leav\w+|remain\w*|now|ends? up|result"
)
_LIST_ITEM = re.compile(r"^ *(?:[-*•|]|\d+[.)]) |^[\w ]{1,30}: \S+$", re.M)
_OPERATOR = r"(?:[-+*/×÷x]|\\times|\\cdot|\\div)"
_OPERAND_PAIR = re.compile(rf"({NUMBER.pattern})(?: [a-z]+)? ?{_OPERATOR} ?\$?(?=({NUMBER.pattern}))")


def extract_leading_answer(
    passage: Passage, sentences: list[str], last_sentence: str, question: Question
) -> str | None:
    """Return the answer in the first sentence, unless later sentences compute with it, doubt it or contradict it.

    `last_sentence` is the last of `sentences` that is not a check, a note or a copy from the question.
    """
    first_sentence, *details = sentences[1:] if sentences[1:] and _GREETING.fullmatch(sentences[0]) else sentences
    if not details or last_sentence is first_sentence:
        return None
    if len(first_sentence) > _MAX_FIRST_SENTENCE_CHARS or first_sentence.endswith("?"):
        return None
    is_prominent = "**" in first_sentence or _EXPLANATION_START.match(details[0]) or len(first_sentence.split()) < 4
    if not is_prominent and ("=" in first_sentence or CONCLUSION.search(last_sentence)):
        return None
    if _SETUP_WORD.search(first_sentence):
        return None
    if _INITIAL_STATE_WORD.search(first_sentence) and not question.matches_request(_INITIAL_STATE_WORD.pattern):
        return None
    if not expects_word(question):
        answer = _extract_leading_value(passage, first_sentence, details, last_sentence, question)
    elif question.options or extract_word_answer(last_sentence, question):
        return None
    else:
        answer = extract_word_answer(first_sentence, question)
    if answer is None or HEDGE.search(first_sentence):
        return None
    if question.contains_sentence(passage.restore_latex(first_sentence)):
        return None
    text = " ".join(sentences)
    has_doubt = any(pattern.search(text) for pattern in (RETRACTION, RECONSIDERATION, UNCERTAINTY, REFUSAL))
    return None if has_doubt else answer


def _extract_leading_value(
    passage: Passage, first_sentence: str, details: list[str], last_sentence: str, question: Question
) -> str | None:
    """Return the only candidate value in `first_sentence` if `details`, the later sentences, just explain it."""
    mentions = passage.get_mentions(re.sub(r"(\d[^:]*): .*", r"\1", first_sentence))
    bold_mentions = [mention for mention in mentions if mention.is_bold]
    candidates = bold_mentions or [
        mention for mention in mentions if not mention.is_given_number(question) or mention.has_counted_noun(question)
    ]
    if len(candidates) != 1:
        return None
    (mention,) = candidates
    # Positive if the first sentence shares more words with the question than the last one does.
    relevance_margin = question.count_shared_words(first_sentence) - question.count_shared_words(last_sentence)
    if CONCLUSION.search(last_sentence) and relevance_margin <= 0:
        return None
    is_standalone = not re.search(r"\w", mention.before) and ":" not in mention.text and len(mention.after.split()) < 3
    is_explained = _EXPLANATION_START.match(details[0]) and "=" not in first_sentence
    if (is_standalone and (bold_mentions or not mention.is_result)) or is_explained:
        return select_value(candidates, question, follows_marker=True)
    if _TOTAL_WORD.search(last_sentence) and not _TOTAL_WORD.search(first_sentence):
        return None
    steps = passage.restore_latex(" ".join(detail for detail in details if not re.search(r"(?i)check|verif", detail)))
    numbers = NUMBER.findall(mention.text)[-1:]
    if any(number in operands for operands in _OPERAND_PAIR.findall(steps) for number in numbers):
        return None  # a later step computes with it, so it is an intermediate value
    last_mentions = passage.get_mentions(last_sentence)
    is_emphasized = bold_mentions and not any(later_mention.is_bold for later_mention in last_mentions)
    has_breakdown = _LIST_ITEM.search(passage.source) or all(
        later_mention.is_given_number(question) for later_mention in last_mentions
    )
    repeats_request = relevance_margin > 0 and (has_breakdown or _TOTAL_WORD.search(first_sentence))
    is_total = "=" not in steps and _is_sum_of_parts(numbers, steps, question)
    if not (is_emphasized or repeats_request or is_total):
        return None
    if mention.is_given_number(question) and not (bold_mentions or is_total or ": " in first_sentence):
        return None
    return select_value(candidates, question, follows_marker=True)


def _is_sum_of_parts(total: list[str], steps: str, question: Question) -> bool:
    """Return whether the numbers in `steps` add up to `total`, a list of at most one number."""
    parts = NUMBER.findall(steps)
    # If exactly one of two parts is a given number, it may be a subtrahend: the other part is then the answer.
    if len(parts) < 2 or (len(parts) == 2 and len(question.numbers.intersection(parts)) == 1):
        return False
    expected, actual = (sum(Fraction(text.replace(",", "")[:30]) for text in texts) for texts in (total, parts))
    return expected == actual
