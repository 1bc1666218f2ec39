"""Separate a problem from the text that a data set adds around it: labels, options, format requests, signatures."""

import re
from collections.abc import Iterator
from itertools import chain

from ..text.format_requests import is_format_request
from .tokens import tokenize_statement
from .vocabulary import NUMBER_WORDS

_MAX_OMITTED_SEGMENTS = 4  # at each end of an excerpt
_MIN_STANDALONE_WORDS = 7
_MIN_WORDS_WITHOUT_NUMBERS = 12
_MIN_ESSENTIAL_TOKENS = 7

_LABEL = re.compile(
    r"\A\W*(?:(?:problem|question|exercise|example|task|q)\s*#?\d{0,4}|\d{1,4}|solve the following[a-z ]{0,40})"
    r"[.:)]\W*?\s",
    re.IGNORECASE,
)
_SECOND_OPTION_SYMBOLS = {"A": "B", "a": "b", "1": "2"}
_FIRST_OPTION = re.compile(r"(?<![\w)'(\[])([(\[]?)([Aa1])([)\]]|[.:](?=\s))")
_MAX_OPTION_CHARS = 200
_OPTIONS_PREFIX = re.compile(
    r"(?P<heading>(?:options|(?:answer )?choices):)?(?:[\s${*-]|\\(?:text|math)[a-z]*|\\[ (\[])*\Z", re.IGNORECASE
)
_SENTENCE_ENDINGS = tuple(mark + delimiter for mark in ".?" for delimiter in ("", r"\)", r"\]"))
_SEGMENT_BOUNDARY = re.compile(
    r"(?<=[.?!])\s+|(?<=[.?!][$)*])\s+|(?<=[.?]\$\$|[.?]\\[)\]])\s*|(?<=[a-z\d]:)\s+|\n\s*"
    r"|(?<=[\])$])\s+(?=[A-Z~]|\([A-Z])"
)
_SIGNATURE = re.compile(
    r"~|[-–—]+ ?[^\W\d]\w{2,}[\w .]*\Z|\[i\][^\[]*\[/i\]\Z"
    r"|[(\[](?!asy\])(?=.*[a-z]{3})[\w ,.#'-]{1,60}[)\]]\.?\Z",  # a source, a score or an aside, in brackets
    re.IGNORECASE,
)
_ATTRIBUTION = re.compile(
    r"(?:\[i\]|[(*_]{1,2})?\b(?:(?:Proposed|Submitted|Written) by|Authors?:|Source:)\s[^?]{1,120}\Z"
)
_QUESTION = re.compile(
    r"\?|\b(?:find|compute|calculate|determine|evaluate|simplify|solve|factor|expand|convert|express|write|prove|what"
    r"|how|which|estimate|identify|rationali[sz]e|count|list)\b",
    re.IGNORECASE,
)
_REQUEST = re.compile(rf"(?!which)(?:{_QUESTION.pattern}|\benter\b)", re.IGNORECASE)  # "which" may start a clause
_DIGIT = re.compile(r"\d")
_FORMULA = re.compile(r"[$=]|\\[(\[]")
_WORD = re.compile(r"[^\W\d_]{3,}")
_CITATION = re.compile(
    r"\b(?:problem|question|exercise|task|round|grade|day|no\.)\s*#?\d|\d\s*(?:points?|pts|marks?)\W*\Z|\b(?:19|20)\d\d\b",
    re.IGNORECASE,
)


def strip_boilerplate(statement: str) -> str:
    """Return `statement` without recognised boilerplate, unless the remainder would not identify a problem."""
    statement = _ATTRIBUTION.sub("", _LABEL.sub("", statement))
    options_start = _find_options(statement)
    segments = _split_segments(statement[:options_start])
    start, end = 0, len(segments)
    while start < end and _is_boilerplate(segments[start]):
        start += 1
    while start < end and _is_boilerplate(segments[end - 1]):
        end -= 1
    if options_start is None and (start, end) == (0, len(segments)):
        return statement
    problem_text = _LABEL.sub("", "\n".join(segments[start:end]))
    # "Which of these is true?" needs its options.
    is_specific = _DIGIT.search(problem_text) or len(problem_text.split()) > _MIN_WORDS_WITHOUT_NUMBERS
    return problem_text if is_specific and _QUESTION.search(problem_text) else statement


def extract_essential_text(statement: str) -> str | None:
    """Return the span of `statement` from the first to the last sentence with a quantity or a question.

    The sentences omitted at either end are usually extra text of an unknown form, but may be a premise without numbers.
    The result, called the essential text, therefore indicates a copy only if it equals that of another statement.
    Return None if the result is too short to compare.
    """
    segments = _split_segments(statement)
    essential_indexes = [index for index, segment in enumerate(segments) if _is_essential(segment)]
    if not essential_indexes:
        return None
    start, end = essential_indexes[0], essential_indexes[-1] + 1
    if end - start == len(segments):
        return statement
    request_indexes = [index for index, segment in enumerate(segments) if _REQUEST.search(segment)]
    if not request_indexes:
        return None
    if not any(start <= index < end for index in request_indexes):
        request_index = next((index for index in request_indexes if index >= end), request_indexes[-1])
        start, end = min(start, request_index), max(end, request_index + 1)
    essential_text = " ".join(segments[start:end])
    min_token_count = _MIN_ESSENTIAL_TOKENS if _DIGIT.search(essential_text) else _MIN_WORDS_WITHOUT_NUMBERS
    return essential_text if len(tokenize_statement(essential_text)) >= min_token_count else None


def _is_essential(segment: str) -> bool:
    """Return whether `segment` has a question mark, a formula, or a number that is not part of a citation."""
    if "?" in segment or _FORMULA.search(segment):
        return True
    if _DIGIT.search(segment):
        return not _CITATION.search(segment)
    return not NUMBER_WORDS.keys().isdisjoint(_WORD.findall(segment.lower()))


def list_excerpts(statement: str) -> Iterator[list[str]]:
    """Yield the tokens of each sentence range that has a question and omits at most a few sentences at each end.

    The omitted text may be unrecognised boilerplate, or a part of the problem. An excerpt therefore matches a statement
    only if it equals the entire statement, never if it is a substring.
    """
    segments = _split_segments(statement)
    tokens = [tokenize_statement(segment) for segment in segments]
    is_question = [_QUESTION.search(segment) is not None for segment in segments]
    segment_count = len(segments)
    for start in range(min(segment_count, _MAX_OMITTED_SEGMENTS + 1)):
        for end in range(max(start + 1, segment_count - _MAX_OMITTED_SEGMENTS), segment_count + 1):
            if end - start < segment_count and not any(is_question[start:end]):
                continue
            excerpt = list(chain.from_iterable(tokens[start:end]))
            # "What is 3 * 4?" is another problem after a sentence that redefines the operator.
            is_standalone = sum(map(str.isalpha, excerpt)) >= _MIN_STANDALONE_WORDS
            if is_standalone or not any(map(_FORMULA.search, segments[:start])):
                yield excerpt


def _find_options(statement: str) -> int | None:
    """Return the index at which a list of answer options starts, if there is one."""
    for marker in _FIRST_OPTION.finditer(statement):
        opening, symbol, closing = marker.groups()
        if (
            opening + _SECOND_OPTION_SYMBOLS[symbol] + closing
            not in statement[marker.end() : marker.end() + _MAX_OPTION_CHARS]
        ):
            continue
        prefix = _OPTIONS_PREFIX.search(statement, max(0, marker.start() - 40), marker.start())
        assert prefix is not None  # the pattern matches the empty string
        # Other lists that start inside a sentence contain conditions, which are part of the problem.
        is_conventional = marker[0] == "(A)" or (symbol == "A" and "\n" in prefix[0])
        if is_conventional or prefix["heading"] or statement.endswith(_SENTENCE_ENDINGS, 0, prefix.start()):
            return prefix.start()
    return None


def _split_segments(text: str) -> list[str]:
    """Split `text` into sentences, lines and headings."""
    return [segment for segment in _SEGMENT_BOUNDARY.split(text.strip()) if segment]


def _is_boilerplate(segment: str) -> bool:
    return _SIGNATURE.match(segment) is not None or is_format_request(segment)
