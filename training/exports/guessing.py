"""Detects problems on which a random guess would often be rewarded."""

import re

from ...processors.grader.question import Question
from ...processors.text.derived_statements import split_problems
from .answer_space import count_possible_answers

# With fewer possible answers than this, a random guess is correct more than 10% of the time.
_MIN_POSSIBLE_ANSWERS = 10

_MARKUP = re.compile(r"\\(?:text|math)[a-z]*|\\boxed|\\[()]|[${}*]")
_BINARY_OR_COMPARISON_ANSWER = re.compile(
    r"(?i:(?:yes|no|true|false)\b(?! *(?:real |integer )?(?:solution|root)).*|even|odd)|[<>=]"
)
_OPTION_LETTER = re.compile(r"\([A-Ja-j]\)|[A-J]\)?")
_NAME = re.compile(r"[^\W\d_]{2,}(?:[ .'-]+[^\W\d_]+){0,3}")
_ARTICLE = re.compile(r"^(?:the|an?) ")


def can_be_guessed(statement: str, answer: str) -> bool:
    """Return whether `answer` is yes or no, an option, a name in `statement`, or one of a few possible values."""
    statement = split_problems(statement)[-1]  # a hint, or an earlier problem of a chain, does not limit the answer
    possible_count = count_possible_answers(statement, answer)
    if possible_count is not None and possible_count < _MIN_POSSIBLE_ANSWERS:
        return True
    answer = _strip_markup(answer).rstrip(".!")
    if _BINARY_OR_COMPARISON_ANSWER.fullmatch(answer) or _OPTION_LETTER.fullmatch(answer):
        return True
    question = Question(statement)
    if question.options:
        return True
    answer = _ARTICLE.sub("", answer.lower())
    if _NAME.fullmatch(answer):
        return re.search(rf"(?<![\w\\]){re.escape(answer)}\b", statement.lower()) is not None
    if " or " not in statement or not question.matches_request(r"\b(?:which|who)\b"):
        return False
    escaped_answer = re.escape(answer)  # matches an alternative in "Which is larger, 3/4 or 2/3?"
    return (
        re.search(rf"[,:?] {escaped_answer},? or | or {escaped_answer} ?[?.]", _strip_markup(statement).lower())
        is not None
    )


def _strip_markup(text: str) -> str:
    return " ".join(_MARKUP.sub("", text).split())
