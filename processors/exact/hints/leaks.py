"""Detects the answer in a hint, in any notation that the grader can parse."""

import math
import re
from collections.abc import Iterator

from ...grader.parsing import answer_types as types
from ...grader.parsing.expression import Expression
from ...grader.parsing.normalization import compact_notation, normalize_notation
from ...grader.question import Question
from ...text.boxes import has_box_command
from ...text.maths_spans import find_maths_spans
from ...text.number_words import ORDINALS, convert_number_words
from ..notation import approximate_expression, find_numbers, parse_notation

_DECLARATION = re.compile(r"####|\banswer(?: is\b|:)", re.IGNORECASE)
_RELATION = re.compile(
    r"\\(?:begin|end)\{(?:align|eqnarray|gather|equation)[a-z*]*\}|\\[][()]|(?<!\\)\$|&?[=<>≈≤≥≡]&?|\\pmod\b"
    r"|\\(?:equiv|approx|[lg]eq?|[lg]t|neq?|to|in|implies|iff|[A-Za-z]*arrow|q?quad)(?![a-z])"
)
_ROW_SEPARATOR = re.compile(r"\\\\|&")
_ARITHMETIC = re.compile(r"[(\d.](?:[\d.,()%+\-–−*/×÷·^! ]|(?<=[\d )])x(?=[\d (]))*")
_FRACTION = re.compile(r"\\[dt]?frac ?(?:\{\d+\}|\d) ?(?:\{\d+\}|\d)|\d+ ?/ ?\d+")
_PERCENTAGE = re.compile(r"(?<![\d.])(\d{1,9}(?:\.\d{1,9})?)\$? ?(?:\\?%|per ?cent)")
_ROUNDING = r"nearest|round|approximat|decimal places?"
_CENTS_OR_PERCENT = r"per ?cent|%|\bcents?\b"
_MIN_LITERAL_CHARS = 3


class LeakDetector:
    """Reads a solution step by step, and reports the first step after which the answer is known."""

    def __init__(self, statement: str, answer: str) -> None:
        self._question = question = Question(statement)
        self._option_letter = letter if (letter := re.sub(r"\\text\w*|\W", "", answer)) in question.options else None
        if self._option_letter:
            answer = question.options[self._option_letter]
        parsed_answer = parse_notation(answer)
        self._literal = _compact_text(answer)
        self._words = _get_answer_words(answer, parsed_answer)
        values = [approximate_expression(expression) for expression in _list_expressions(parsed_answer)]
        values = values or list(map(float, find_numbers(answer)))
        self._missing_values = {abs(value) for value in values if value is not None}
        self._has_values = bool(self._missing_values)
        # One of several solutions is already a part of the answer. One coordinate of a point is only a step.
        self._needs_all_values = not isinstance(parsed_answer, types.AnswerList)
        self._scales = (1, 100, 0.01) if question.matches_text(_CENTS_OR_PERCENT) else (1,)
        decimal_places = parsed_answer.decimal_places or 0 if isinstance(parsed_answer, types.Quantity) else 0
        self._tolerance = 0.5 * 10.0**-decimal_places if question.matches_text(_ROUNDING) else 0.0

    def reveals_answer(self, step: str) -> bool:
        """Return whether `step`, together with the steps of earlier calls, contains the answer."""
        if has_box_command(step) or _DECLARATION.search(step) or self._contains_text(step):
            return True
        for value in self._find_values(step):
            matching_values = {expected for expected in self._missing_values if self._is_match(value, expected)}
            self._missing_values -= matching_values
            if matching_values and not (self._needs_all_values and self._missing_values):
                return True
        return False

    def _contains_text(self, step: str) -> bool:
        if (letter := self._option_letter) and re.search(rf"\({letter}\)|(?i:option|choice) {letter}\b", step):
            return True
        if self._words:
            return all(re.search(rf"\b{re.escape(word)}", step, re.IGNORECASE) for word in self._words)
        if self._has_values and (len(self._literal) < _MIN_LITERAL_CHARS or self._literal.isdigit()):
            return False
        return self._literal in _compact_text(step)

    def _is_match(self, value: float, expected: float) -> bool:
        is_close = any(math.isclose(value * scale, expected, abs_tol=self._tolerance) for scale in self._scales)
        is_approximation = not value.is_integer() and any(value == round(expected, digits) for digits in range(2, 9))
        return is_close or is_approximation

    def _find_values(self, step: str) -> Iterator[float]:
        """Yield the absolute value of each number and each expression in `step`."""
        yield from map(float, find_numbers(step))
        yield from (float(ORDINALS[word]) for word in re.findall("[a-z]+", step) if ORDINALS.get(word, 0) > 2)
        yield from (float(number) / 100 for number in _PERCENTAGE.findall(convert_number_words(step)))
        for text in dict.fromkeys(_find_expression_texts(step)):
            # An expression that the statement asks to evaluate equals the answer, but reveals nothing.
            if not text.isdigit() and _compact_text(text) not in self._question.compact_text:
                values = map(approximate_expression, _list_expressions(parse_notation(text)))
                yield from (abs(value) for value in values if value is not None)


def _find_expression_texts(step: str) -> Iterator[str]:
    """Yield each side of each relation in the maths of `step`, each run of plain arithmetic, and each fraction."""
    for start, end in find_maths_spans(step):
        if not step.startswith("[asy]", start):
            for side in _RELATION.split(step[start:end]):
                yield from (
                    text.strip(" \n.,;") for text in ([side] if "\\begin" in side else _ROW_SEPARATOR.split(side))
                )
    plain_text = convert_number_words(step).replace("$", "")
    for run in _ARITHMETIC.findall(plain_text):
        text = run.replace("x", "*").rstrip(" .,(+-*/")
        yield text if text.count("(") == text.count(")") else text.strip("()")
    yield from _FRACTION.findall(plain_text)


def _list_expressions(answer: types.Answer | None) -> list[Expression]:
    """Return the scalar expressions that `answer` consists of."""
    match answer:
        case types.Quantity(value=value):
            return [value]
        case types.Ratio(terms=terms) | types.Inequality(terms=terms):
            return [term for term in terms if not isinstance(term, str)]
        case types.Bracketed(items=items) | types.AnswerList(items=items) | types.SetOperation(operands=items):
            return [expression for item in items for expression in _list_expressions(item)]
        case types.Matrix(rows=rows):
            return [expression for row in rows for item in row for expression in _list_expressions(item)]
        case types.Equation(is_named=is_named, left=left, right=right):
            return _list_expressions(right) + ([] if is_named else _list_expressions(left))
        case _:
            return []


def _get_answer_words(answer: str, parsed_answer: types.Answer | None) -> tuple[str, ...]:
    if isinstance(parsed_answer, types.Words):
        return parsed_answer.words
    return (answer,) if answer.isalpha() and len(answer) > 1 else ()


def _compact_text(text: str) -> str:
    return compact_notation(normalize_notation(text))
