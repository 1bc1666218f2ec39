"""Extraction of the final answer from text without boxes, and handling of the corrections that follow an answer."""

import re

from ...text.number_words import convert_number_words
from ..lexicon import NUMBER, compile_phrases
from ..question import Question
from .answer_markers import ANSWER_MARKER, NON_ANSWER, find_answer_markers, get_sentence_prefix, get_text_after
from .conclusion import extract_conclusion, is_truncated, is_unfinished_sentence
from .cue_phrases import CONFIRMATION, DISCLAIMER, HEDGE, RECONSIDERATION, REFUSAL, RETRACTION, UNCERTAINTY
from .multiline_answers import extract_named_values, join_option_lines
from .sentences import Passage
from .value_selection import are_all_negated, select_value
from .word_answers import expects_word, extract_option_letters, extract_word_answer

_MAX_ANSWER_WORDS = 8
_HYPOTHETICAL_PREFIX = compile_phrases(
    "if|whether|suppose|assume|not|wrong|incorrect|tempting|naive", after=r"\b[^,]*$"
)
_RESTATEMENT = compile_phrases("(?:correct|actual|real|right|final) answer")
_LATER_PART_LABEL = re.compile(r"(?:^|\n|\. |[Pp]art )[#* ]*(\((?:[2-9b-e]|ii+|II+)\))")
_BARE_NUMBER_ANSWER = re.compile(r" ?(-?[\d./]*\d)\.?\s+(?:The )?")
_ALTERNATIVE_VALUE = compile_phrases(
    "or|alternatively|but it (?:could|might|may)",
    before=r"[ $*\\)\].,(]*",
    after=r"\b[a-z ,]{0,30}[$\\( ]*(-?[\d.]*\d(?:/\d+)?)(?![\d/]*\\?%)",
)
_OPTION = re.compile(r"(?i:option |choice )?(?:\([A-J]\)|[A-J](?:[).:,]|$| or | and | because))[^=<>]*")
_OPTION_WITH_VALUE = re.compile(r"\(?[A-J][).:] ?\S+")
_DATE = re.compile(r"[A-Z][a-z]+ \d{1,2}(?:st|nd|rd|th)?")


def extract_from_prose(text: str, question: Question) -> str | None:
    """Return the answer after the last answer marker of `text`, or its conclusion if it has no marker."""
    text = join_option_lines(text, question)
    markers = find_answer_markers(text)
    return _extract_marked_answer(text, markers, question) if markers else extract_conclusion(text, question)


def append_alternative(answer: str, suffix: str) -> str:
    """Return `9 or 10` if `answer` is `9` and `suffix`, the text after it, starts with an alternative like `or 10`."""
    alternative = _ALTERNATIVE_VALUE.match(convert_number_words(suffix[:80]))
    return f"{answer} or {alternative[1]}" if alternative else answer


def apply_corrections(answer: str, suffix: str, question: Question) -> str | None:
    """Return `answer`, its replacement in `suffix` (the text after it), or None if `suffix` only retracts it."""
    if len(suffix) < 6:
        return answer
    if retractions := list(RETRACTION.finditer(suffix)):
        return extract_from_prose(suffix[retractions[-1].end() :], question)
    if reconsideration := RECONSIDERATION.search(suffix):
        if CONFIRMATION.search(suffix, reconsideration.end()):
            return answer
        return extract_from_prose(suffix[reconsideration.end() :], question)
    if UNCERTAINTY.search(suffix) or _is_truncated_in_later_part(suffix, question):
        return None
    if NUMBER.fullmatch(answer) and _RESTATEMENT.search(suffix) and ANSWER_MARKER.search(suffix):
        restated_answer = extract_from_prose(suffix, question)
        return restated_answer if restated_answer and NUMBER.fullmatch(restated_answer) else answer
    return answer


def _is_truncated_in_later_part(suffix: str, question: Question) -> bool:
    """Return whether `suffix` starts another numbered part of `question` and is truncated."""
    if not any(label in question.text for label in _LATER_PART_LABEL.findall(suffix)):
        return False
    passage = Passage(suffix)
    return bool(passage.sentences) and is_truncated(passage, passage.sentences)


def _extract_marked_answer(text: str, markers: list[re.Match[str]], question: Question) -> str | None:
    *earlier_markers, marker = markers
    prefix = get_sentence_prefix(marker)
    passage = Passage(get_text_after(marker))
    if not passage.sentences:
        return None
    sentence, suffix = passage.sentences[0], passage.restore_latex(" ".join(passage.sentences[1:]))
    if _HYPOTHETICAL_PREFIX.search(prefix) or DISCLAIMER.search(prefix):
        return extract_conclusion(f"{passage.restore_latex(sentence.partition(', but ')[2])} {suffix}", question)
    is_hedged = HEDGE.search(f"{prefix} {sentence}") and " or " not in sentence
    if is_hedged or (not suffix and is_unfinished_sentence(sentence)):
        return None
    answer = extract_named_values(passage, passage.sentences, question)
    answer = answer or _extract_from_sentence(passage, sentence, question)
    if answer is None:
        is_rejection = REFUSAL.search(sentence) or are_all_negated(passage.get_mentions(sentence), question)
        is_comment = (
            earlier_markers and NON_ANSWER.match(sentence) and not re.match("not|as follows|below|un[kc]", sentence)
        )
        if is_rejection or (suffix and not is_comment):
            return extract_conclusion(suffix, question)
        # The marker introduces no answer, as in "The answer is correct.", so search the text before its sentence.
        earlier_text = text[: marker.start() - len(prefix)]
        if earlier_markers:
            return _extract_marked_answer(earlier_text, earlier_markers, question)
        return extract_conclusion(earlier_text, question)
    # Two marked numbers with nothing between them are two guesses, unless the second is called final.
    previous_answer_match = earlier_markers and _BARE_NUMBER_ANSWER.fullmatch(
        text, earlier_markers[-1].end(), marker.start()
    )
    if previous_answer_match and previous_answer_match[1] != answer and "final" not in marker[0].lower():
        answer = f"{previous_answer_match[1]} or {answer}"
    answer = append_alternative(answer, suffix)
    return apply_corrections(answer, f"{passage.restore_latex(sentence)} {suffix}", question)


def _extract_from_sentence(passage: Passage, sentence: str, question: Question) -> str | None:
    """Return the option, value or short phrase that `sentence`, which follows an answer marker, states."""
    text = passage.restore_latex(sentence).strip(" *_.\"'")
    if _OPTION.fullmatch(text):
        return text if question.options and _OPTION_WITH_VALUE.fullmatch(text) else extract_option_letters(text)
    if expects_word(question) and (word := extract_word_answer(sentence, question)):
        return word
    mentions = passage.get_mentions(sentence)
    if mentions and not _DATE.fullmatch(text):
        return select_value(mentions, question, follows_marker=True)
    phrase = re.split(r",? (?:because|since) |(?<=^[Yy]es),|(?<=^[Nn]o),", text)[0]
    is_short = 0 < len(phrase.split()) <= _MAX_ANSWER_WORDS
    return phrase if is_short and not (NON_ANSWER.match(phrase) or REFUSAL.search(phrase)) else None
