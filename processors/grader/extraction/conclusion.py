"""Extraction of the answer from the concluding sentences of a reply that has no box and no answer marker."""

import re

from ..lexicon import compile_phrases
from ..question import Question
from .cue_phrases import CONCLUSION, HEDGE, REFUSAL, RETRACTION, UNCERTAINTY
from .leading_answer import extract_leading_answer
from .multiline_answers import extract_named_values
from .sentences import Passage
from .value_selection import are_all_negated, select_value
from .word_answers import expects_word, extract_predicate, extract_word_answer, is_yes_no_question

_MAX_SENTENCES = 12
_MAX_CANDIDATE_SENTENCES = 4
_SUPPLEMENTARY_NOTE = compile_phrases(
    r"note|indeed|equality|i hope|hope|let me know|if you|feel free|please|remember",
    r"(?:to |we can |let's |let me |double[- ])?(?:check|verif|confirm)\w*",
    r"(?:this|that) (?:result|conclusion|answer|solution|method|function|value|minimum|maximum)",
    r"(?:this|that) (?:occurs|happens|matches|agrees|checks|works|makes sense|assumes)",
    r"(?:this|that) is (?:because|achieved|attained|consistent)",
    before=r"\W*",
)
_CLOSING_REMARK = re.compile(
    r"(?i)^(?=.*\?\W*$).*\b(?:your?|anything|any \w+|(?:shall|should|can|may) (?:I|we) (?!add|subtract|multiply|divide)"
    r"\w+|want|need|sense|sound|help\w*|clear\w*|another|ready|questions?|got it|detail\w*|explanation)\b"
    r"|\b(?:(?:would|do) you (?:like|want|need)|if you(?:'d|’d| would)? (?:like|want|need|have|wish)|let me know"
    r"|feel free|(?:happy|glad) to|I can also|hope (?:this|that|it))\b"
)
_OFFER_LIST = re.compile(r"\b(?:me to|I can(?: also)?|you like(?: to)?)\**:")
# In these patterns, U+E000 to U+F8FF are the placeholders that `Passage` substitutes for LaTeX.
_SELF_QUESTION = re.compile(
    r"(?i)[\d\ue000-\uf8ff]|^\W*(?:but|or|wait|hmm|so|now|then|and|why|which|really|is it)\b"
    r"|\bhow (?!about|else)|\bwhat (?:is|are|was|does|do|about|if)\b"
)
_HAS_VALUE = re.compile(r"[\d\ue000-\uf8ff]")
_STATES_RESULT = re.compile(r"(?::|\b(?:is|are|get|have)\b|=)[ *$]*[-\d\ue000-\uf8ff][^?]*(?<!questions)[.\d*]$")
_BARE_LABEL = re.compile(r"\W*\(\d\)\W*(?:[^\W\d]+,? ?){0,3}")
_EMPTY_LIST_ITEM = re.compile(r"(?ms)^\d[.)] .*\n\d[.)]\Z")
_PLANNED_STEP = compile_phrases(
    r"let|consider|(?:to )?(?:find|solve|calculate|determine|compute|evaluate|simplify|write|express|convert)",
    r"(?:we|i|you)(?: still| now| first)? (?:need to|have to|want to|will|must|should) (?:first |now )?"
    r"(?:find|calculate|determine|add|subtract|multiply|divide|solve|compute|check|figure|know|use|count|convert)",
    before=r"\W*(?:(?:now|next|first|then|so|finally),? )*",
    after=r"\b(?!.*(?:[=:]|\b(?:gives?|get|which is)\b))",
)
_HYPOTHESIS = compile_phrases(
    r"suppose|assume|try|for (?:example|instance)|let(?:'s| us| me) (?:try|assume|say)|let(?= \S+ (?:=|be))",
    before=r"\W*",
    after=r"\b(?!.*\b(?:then|gives?|get)\b)",
)
_TRAILING_FUNCTION_WORD = compile_phrases(
    "and|or|but|so|then|the|(?-i:a)|an|of|to|by|with|for|at|from|that|which|if|because|when|than",
    "is|are|was|be|we|he|she|they|has|have|get|gives|plus|minus|equals",
    before=r"\w.*\b",
    after="$",
)
_LEADING_WORD_ANSWER = re.compile(r"\W*(?:(?i:yes|no|true|false)\b|[A-J][).:])")
_OPTION_LINE = re.compile(r"\(?[A-J][).]")


def extract_conclusion(text: str, question: Question) -> str | None:
    """Return the answer of the last sentence that asserts one, ignoring checks, notes and closing remarks."""
    passage = Passage(text)
    sentences = _drop_closing_remarks(passage)
    if not sentences or is_truncated(passage, sentences):
        return None
    # A list of options is not an answer.
    if sum(_OPTION_LINE.match(sentence) is not None for sentence in sentences) > 1:
        sentences = [sentence for sentence in sentences if not _OPTION_LINE.match(sentence)] or [""]
    # A reply may start with its answer and then justify it, as in "Yes. She has 12."
    leading_word = extract_word_answer(sentences[0], question) if _LEADING_WORD_ANSWER.match(sentences[0]) else None
    # A sentence that is copied from the question asserts no answer.
    original_sentences = [
        sentence
        for sentence in sentences[-_MAX_SENTENCES:]
        if not question.contains_sentence(passage.restore_latex(sentence))
    ]
    candidates = [
        sentence for sentence in original_sentences if not _SUPPLEMENTARY_NOTE.match(sentence)
    ] or original_sentences
    if named_values := extract_named_values(passage, candidates[::-1], question):
        return named_values
    if candidates and (leading_answer := extract_leading_answer(passage, sentences, candidates[-1], question)):
        return leading_answer
    for sentence in reversed(candidates[-_MAX_CANDIDATE_SENTENCES:]):
        if REFUSAL.search(sentence) or HEDGE.search(sentence) or sentence.endswith("?"):
            return None
        *retracted_clauses, sentence = RETRACTION.split(sentence)
        if expects_word(question) and (word := extract_word_answer(sentence, question) or leading_word):
            return word
        if _PLANNED_STEP.match(passage.restore_latex(sentence)) or _HYPOTHESIS.match(sentence):
            return None
        if is_yes_no_question(question) and CONCLUSION.search(sentence):  # a paraphrase is left to the judge model
            return passage.restore_latex(sentence)
        mentions = passage.get_mentions(sentence)
        if value := select_value(mentions, question) or extract_predicate(sentence, question):
            return value
        if retracted_clauses or are_all_negated(mentions, question):
            return None
    phrase = passage.restore_latex(" ".join(sentences)).strip(" *_.")
    return phrase if original_sentences and 0 < len(phrase.split()) <= 3 and not question.expects_number else None


def is_unfinished_sentence(sentence: str) -> bool:
    """Return whether `sentence` ends with an operator, punctuation mark or word that cannot end a sentence."""
    sentence = sentence.removesuffix("**").rstrip()
    return sentence.endswith((*"-+*/=×÷,:;(\\^…", "...")) or _TRAILING_FUNCTION_WORD.search(sentence[-30:]) is not None


def is_truncated(passage: Passage, sentences: list[str]) -> bool:
    """Return whether the last of `sentences` stops in the middle of a clause or a formula."""
    sentence = sentences[-1]
    if sentence.count("{") > sentence.count("}") or (len(sentences) > 1 and _BARE_LABEL.fullmatch(sentence)):
        return True
    if len(sentence) == 2 and _EMPTY_LIST_ITEM.search(passage.source):
        return True
    if is_unfinished_sentence(sentence) or re.search(r"\\[(\[]|\\begin", sentence):
        return True
    if sentence.rstrip("*").endswith((".", "!", ")", '"')):
        return False
    mentions = passage.get_mentions(sentence)
    if not mentions:
        return (
            sentence is passage.sentences[-1]
            and len(sentences) > 1
            and len(sentence.split()) > 3
            and not _SUPPLEMENTARY_NOTE.match(sentence)
        )
    return (
        "=" not in mentions[-1].text
        and re.search(r"\b(?:and|but|then|so|which|because)\b", mentions[-1].after) is not None
    )


def _drop_closing_remarks(passage: Passage) -> list[str]:
    """Return the sentences that precede a closing offer or question to the reader, such as "Anything else?"."""
    sentences = passage.sentences
    end = len(sentences)
    has_later_value = False  # whether a statement after the sentence at `index` has a value
    for index in range(end - 1, max(0, end - _MAX_SENTENCES), -1):
        sentence = sentences[index]
        is_question = sentence.rstrip("*_ ").endswith("?")
        if has_later_value and not _OFFER_LIST.search(sentence):
            continue
        is_remark = _CLOSING_REMARK.search(sentence) or (is_question and not _SELF_QUESTION.search(sentence))
        if is_remark and not _STATES_RESULT.search(sentence):
            end, has_later_value = index, False
        else:
            has_later_value = not is_question and bool(_HAS_VALUE.search(sentence) or CONCLUSION.match(sentence))
    remarks = " ".join(sentences[end:])
    if not remarks or any(pattern.search(remarks) for pattern in (RETRACTION, UNCERTAINTY, REFUSAL)):
        return sentences
    return [*sentences[: end - 1], sentences[end - 1].rstrip(",;-–— ")]
