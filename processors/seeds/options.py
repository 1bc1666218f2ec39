"""Read the options of a multiple-choice problem, and resolve which one the answer selects."""

import re
from collections.abc import Callable
from string import ascii_uppercase
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ...schemas.records import Cells
from .answers import is_same_notation, strip_typography
from .cells import is_missing, parse_container, read_text
from .columns import Layout, normalize_name
from .errors import UnusableRowError

_LABEL_PREFIX = re.compile(r"\s*\(?([A-Za-z]) ?[).:、．]\s*")
_LETTER_ANSWER = re.compile(r"(?:option |choice )?\(?([A-Z])[).]?", re.IGNORECASE)
_MULTI_LETTER_ANSWER = re.compile(r"[A-J](?:(?:[,;] ?| and | )?[A-J])+")
_NAMED_OPTION = re.compile(r"(?:option|choice)[ _]?([a-j]|\d)", re.IGNORECASE)
_SECOND_LABEL = re.compile(r"(?<![^\W_])(?:[Bb] ?[).:、．\]}]|B\s|2[).:] )")
_INDEX = re.compile(r"(-1|\d\d?)(?:\.0+)?")
_INDEX_LIST = re.compile(r"\d(?:, \d)+")
_COMMON_LABELS = frozenset("ABCDE")
_PUNCTUATION = re.compile(r"[():.{}]|\\textbf")
_LABEL_KEYS = ("label", "key", "letter", "aoVal")
_TEXT_KEYS = ("text", "content", "value", "option")


class Options(Struct, frozen=True):
    texts: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()  # the labels in the file, if it has any
    preformatted: str = ""  # all options in one string that could not be split
    columns: tuple[str, ...] = ()  # the normalized name of each option's column, if it has one


def read_options(cells: Cells, layout: Layout) -> Options:
    """Read a list, an object by label, parallel `label` and `text` lists, a string, or one column per option."""
    cell = parse_container(cells.get(layout.choices), ("[", "{"))
    if is_missing(cell):
        options = _create_options([cells[column] for column in layout.options], [])
        return replace(options, columns=tuple(map(normalize_name, layout.options[: len(options.texts)])))
    if isinstance(cell, dict):
        if isinstance(cell.get("text"), list):
            return _create_options(cell["text"], cell["label"] if isinstance(cell.get("label"), list) else [])
        keys = sorted(cell, key=lambda key: (len(str(key)), str(key)))
        return _create_options([cell[key] for key in keys], keys)
    if not isinstance(cell, list):
        return _split_options(read_text(cell).strip())
    items = [item[0] if isinstance(item, list) and len(item) == 1 else item for item in cell]
    objects = [item for item in items if isinstance(item, dict)]
    if len(objects) < len(items):
        return _create_options(items, [])
    texts = [_get_first_value(item, _TEXT_KEYS) for item in objects]
    if not any(texts):
        raise UnusableRowError(f"the options are objects with none of the fields {', '.join(_TEXT_KEYS)}")
    return _create_options(texts, [_get_first_value(item, _LABEL_KEYS) for item in objects])


def _split_options(text: str) -> Options:
    """Split unlabelled options at line breaks, or at the only separator in `text`. Keep other text unsplit."""
    separators = ["\n"] if "\n" in text else [separator for separator in ("|", ";", ", ") if separator in text]
    if len(separators) == 1 and not _SECOND_LABEL.search(text):
        parts = [part.strip() for part in text.split(separators[0])]
        if all(part and sum(map(part.count, "([{")) == sum(map(part.count, ")]}")) for part in parts):
            return _create_options(parts, [])
    return Options(preformatted=text)


def _get_first_value(item: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((item[key] for key in keys if key in item), None)


def _create_options(values: list[Any], labels: list[Any]) -> Options:
    texts = [read_text(value).strip() for value in values]
    while texts and not texts[-1]:  # a row with fewer options than the file has columns
        texts.pop()
    if not all(texts):
        raise UnusableRowError(f"option {texts.index('') + 1} is empty")
    if len(texts) > len(ascii_uppercase):
        raise UnusableRowError(f"{len(texts)} options, over the limit of {len(ascii_uppercase)}")
    prefixes = [prefix for text in texts if (prefix := _LABEL_PREFIX.match(text))]
    if "".join(prefix[1].upper() for prefix in prefixes) == ascii_uppercase[: len(texts)]:
        texts = [prefix.string[prefix.end() :] for prefix in prefixes]
    return Options(tuple(texts), tuple(read_text(label).strip() for label in labels[: len(texts)]))


def find_option_indexes(options: Options, answer: str) -> dict[str, int]:
    """Return the index of the option that `answer` selects under each interpretation: `value`, `zero` and `one`."""
    number = _INDEX.fullmatch(answer)
    indexes = {"zero": int(number[1]), "one": int(number[1]) - 1} if number else {}
    for index, text in enumerate(options.texts):
        if is_same_notation(text, answer) or (number and is_same_notation(text, number[1])):
            indexes["value"] = index
    return {indexing: index for indexing, index in indexes.items() if 0 <= index < len(options.texts)}


def resolve_answer(options: Options, answer: str, get_indexing: Callable[[], frozenset[str]]) -> str:
    """Convert an index or a label from the file to the option's letter. Return any other `answer` unchanged."""
    if not options.texts:
        _check_label_is_listed(options.preformatted, answer)
        return answer
    if (index := _find_labelled_option(options, answer)) is not None:
        return ascii_uppercase[index]
    indexes = find_option_indexes(options, answer)
    unknown_option_error = UnusableRowError(f"the answer {answer[:40]} is not one of the {len(options.texts)} options")
    if (letter := _LETTER_ANSWER.fullmatch(answer)) and not indexes:
        if letter[1].upper() not in ascii_uppercase[: len(options.texts)]:
            raise unknown_option_error
        return letter[1].upper()
    if _INDEX_LIST.fullmatch(answer) and not indexes and not set(answer.split(", ")) <= set(options.texts):
        raise UnusableRowError(f"the answer {answer[:40]} may be several indexes of options; write their letters")
    if not _INDEX.fullmatch(answer):
        return answer
    indexings = get_indexing() & indexes.keys()
    if not indexings:
        # If the file's answers are values, an option may have the value in another notation, such as "12 cm".
        if indexes or answer == "-1" or get_indexing() - {"value"}:
            raise unknown_option_error
        return answer
    if len({indexes[indexing] for indexing in indexings}) > 1:
        flags = " or ".join(f"--option-index {indexing}" for indexing in sorted(indexings, reverse=True))
        raise UnusableRowError(
            f"the answer {answer} could select several options, as an index or a value; pass {flags}"
        )
    return answer if "value" in indexings else ascii_uppercase[indexes[min(indexings)]]


def _check_label_is_listed(text: str, answer: str) -> None:
    """Raise `UnusableRowError` if `answer` is a letter or an index that does not occur in the options' `text`."""
    label = _LETTER_ANSWER.fullmatch(answer) or _INDEX.fullmatch(answer)
    if text and label and not re.search(rf"(?<![a-z\d]){label[1]}(?![a-z\d])", text, re.IGNORECASE):
        raise UnusableRowError(f"the options are one string with no label {label[1]}; write them as a list")


def _find_labelled_option(options: Options, answer: str) -> int | None:
    """Return the index of the option that `answer` names by its label, by its column, or as in `(C) 11`."""
    if answer in options.labels:
        return options.labels.index(answer)
    if answer in options.texts:
        return None
    if _NAMED_OPTION.fullmatch(answer) and normalize_name(answer) in options.columns:
        return options.columns.index(normalize_name(answer))
    if prefix := _LABEL_PREFIX.match(answer):
        index = ascii_uppercase.index(prefix[1].upper())
        if index < len(options.texts) and is_same_notation(options.texts[index], answer[prefix.end() :]):
            return index
    return None


def check_options_are_present(statement: str, answer: str) -> None:
    """Raise `UnusableRowError` if `answer` is an option's letter that occurs nowhere in `statement`."""
    if answer in _COMMON_LABELS and not re.search(rf"{answer}(?![a-z])|\b{answer.lower()}\b|letter", statement):
        raise UnusableRowError(
            f"the answer is the letter {answer}, but no options were found; name their column `options`"
        )


def check_answer_is_not_options(cells: Cells, layout: Layout) -> None:
    """Raise `UnusableRowError` if the answer is a list, and another column may select one of its items."""
    items = parse_container(cells.get(layout.answer))
    if isinstance(items, list) and len(items) > 1 and normalize_name(layout.answer or "") == "answers":
        for column in layout.fallback_answers:
            if _LETTER_ANSWER.fullmatch(key := str(cells[column])) or _INDEX.fullmatch(key):
                raise UnusableRowError(
                    f"column {layout.answer!r} may contain options; pass --answer-column {column} if it does"
                )


def is_multiple_choice(options: Options, layout: Layout, answer: str) -> bool:
    """Return False for columns that only resemble options, such as the parameters `a`, `b` and `c` of a problem."""
    if layout.choices or any(map(_NAMED_OPTION.fullmatch, options.columns)):
        return True
    if _LETTER_ANSWER.fullmatch(answer) or _MULTI_LETTER_ANSWER.fullmatch(answer) or _LABEL_PREFIX.match(answer):
        return True
    return layout.options[:1] != ("a",) and bool(find_option_indexes(options, answer))


def append_options(statement: str, options: Options) -> str:
    """Append the options, one per line, unless `statement` already lists them."""
    lines = [f"({letter}) {text}" for letter, text in zip(ascii_uppercase, options.texts, strict=False)]
    lines = lines or [options.preformatted]
    simplified_statement = _simplify_text(statement)
    is_listed = all(_simplify_text(line) in simplified_statement for line in lines)
    return statement if is_listed else "\n".join([statement, *lines])


def _simplify_text(text: str) -> str:
    return strip_typography(_PUNCTUATION.sub("", text))
