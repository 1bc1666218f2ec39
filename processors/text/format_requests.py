"""Recognizes the request for a response format that a data set puts before or after each problem.

`remove_format_requests` edits a seed's statement, so it is strict: a request is a sequence of sentences that mentions a
format and consists only of `_REQUEST_WORDS`. A sentence with any other word, or with a number, may be part of the
problem, and is kept. `is_format_request` only affects holdout matching, so it is more lenient.
"""

import re
from functools import lru_cache

_MAX_SEARCH_CHARS = 700
_STEP_BY_STEP = "step[- ]by[- ]step"
_FORMAT = re.compile(
    r"\\boxed(?:\{+[A-Za-z .<>\[\]_]*\}+|\b(?! *[{\d]))(?<!\{[A-Za-z]\})|</?(?:answer|think|solution)>|####|\$ANSWER\b"
    rf"|{_STEP_BY_STEP}|\b(?:last|final|own|new|separate) line\b|\bcode block\b",
    re.IGNORECASE,
)
# Substrings that are much faster to search for than _FORMAT.
_FORMAT_HINTS = ("boxed", "tep by", "tep-by", " line", "####", "</", "$ANSWER", "code block")
_LENIENT_REQUEST = re.compile(
    r"\\boxed\s*\{\W*(?:answer\W*)?\}"
    rf"|\b{_STEP_BY_STEP}\b|\b(?:your|the final) (?:\w+ )?(?:answer|response)s?\b"
    r"|\b(?:show|explain|justify) (?:all )?your\b|\A\W*(?:answer|respond|reply) (?:with|in|only)\b"
    r"|\A\W*(?:answer|solution|a)\W*:\W*\Z|\bthe answer to the problem\b",
    re.IGNORECASE,
)
_REQUEST_WORD_LIST = """
a after always and answer answers are as at be before below between block box boxed brief by careful carefully choice
clear clearly code conclusion correct detailed do e.g each efficiently else enclose enclosed end ensure exactly
example explain express final finally finish first following for form format formatted give given here i.e important
in include inside into is it its just last latex let's lets letter let’s like line make marks math mathematical maths
must new not note nothing of on one only option output own place please present problem process program provide put
python question quotes reason reasoning remember reply respond response result return separate should show single
solution solve state steps sure tag tags that the then think thinking this through to use using where whole will with
within without work working wrap write you your
"""
_REQUEST_WORDS = frozenset(_REQUEST_WORD_LIST.split())
_TOKEN = re.compile(rf"{_FORMAT.pattern}|[^\s.,:;!?\"'`“”()$*]+(?:'s\b|\.[eg]\b)?", re.IGNORECASE)
# A request must also match this: "Solve for a." has only `_REQUEST_WORDS`, but is part of the problem.
_RESPONSE_KEYWORD = re.compile(r"answer|respon|reason|think|solution|problem|question|your work", re.IGNORECASE)
_SENTENCE_START = re.compile(r"""[.?!]["')*]* *(?=[A-Z(*])|\n\s*| (?=Please |Let's |Put your )""")
_PREFIX_END = re.compile(r"""[.!:]["')*]*\s+|\n\s*""")
_CHINESE_REQUEST = re.compile(r"请你?(?:一步一?步|逐步|通过逐步)[^\n\d]{0,30}\\boxed\{\}[^\n\d]{0,4}\Z")


def is_format_request(sentence: str) -> bool:
    """Return whether `sentence` is not a question, and contains an instruction about the answer or its format."""
    return "?" not in sentence and _LENIENT_REQUEST.search(sentence) is not None


def remove_format_requests(statement: str) -> str:
    """Return `statement` without a format request at either end."""
    for hint in _FORMAT_HINTS:
        if hint in statement:
            return _remove_suffix(_remove_prefix(statement))
    return statement


@lru_cache(maxsize=256)  # a data set repeats the same request in every row
def _is_request_sentence(sentence: str) -> bool:
    for token in _TOKEN.finditer(sentence):
        if token[0].lower() not in _REQUEST_WORDS and not _FORMAT.fullmatch(token[0]):
            return False
    return bool(_RESPONSE_KEYWORD.search(sentence) or _FORMAT.search(sentence))


@lru_cache(maxsize=256)
def _has_format_mention(request: str) -> bool:
    return _FORMAT.search(request) is not None


def _remove_prefix(statement: str) -> str:
    if statement.partition(" ")[0].lower() not in _REQUEST_WORDS:
        return statement
    end = 0
    for boundary in _PREFIX_END.finditer(statement, 0, _MAX_SEARCH_CHARS):
        if not _is_request_sentence(statement[end : boundary.end()]):
            break
        end = boundary.end()
    return statement[end:] if _has_format_mention(statement[:end]) else statement


def _remove_suffix(statement: str) -> str:
    if not statement.isascii():
        statement = _CHINESE_REQUEST.sub("", statement).rstrip()
    start = len(statement)
    # A request contains no question mark, so the search starts at the last one.
    search_start = max(0, start - _MAX_SEARCH_CHARS, statement.rfind("?"))
    for boundary in reversed(list(_SENTENCE_START.finditer(statement, search_start))):
        if not _is_request_sentence(statement[boundary.end() : start]):
            break
        start = boundary.end()
    return statement[:start].rstrip() if _has_format_mention(statement[start:]) else statement
