"""Counts the possible answers when a statement restricts its answer to a range or a list."""

import re
from collections.abc import Iterator

_NORMALIZATION_RULES = {
    r"\\le(?:q|qslant)?\b|\\le(?:q|qslant)?(?=\d)|<=": " ≤ ",
    r"\\ge(?:q|qslant)?\b|\\ge(?:q|qslant)?(?=\d)|>=": " ≥ ",
    r"<|\\lt\b": " < ",
    r">|\\gt\b": " > ",
    r"\\in\b": " ∈ ",
    r"\\[pb]?mod\b\s*\{?(\d+)\}?|\(mod (\d+)\)": r" mod \1\2",
    r"\\q?quad|\\\{|\\\}": " ; ",
    r"\\[dt]frac": r"\\frac",
    r"−": "-",
    r"\[asy\].*?\[/asy\]|\\(?:text|math)[a-z]*|\\(?:left|right)\b|\\[()\[\],! ]|[${}]": "",
}
_REPLACEMENTS = [(re.compile(pattern, re.DOTALL), replacement) for pattern, replacement in _NORMALIZATION_RULES.items()]
_NOTATION_PREFILTER = re.compile(r"[\\<>${}−]|\(mod|\[asy")  # every match of a rule contains one of these

_INTEGER_BOUND = r"(?<![\w^/.])(-?\d{1,9})(?![\w^/!(\\]|[.,]\d| ?[-+*^] ?[\d(])"
_QUESTION_WORD = r"\b(?i:find|determine|compute|calculate|work out|solve for|give|what|which)"
_MODIFIER = (
    r"(?:is|must|be|are|the|an?|all|of|only|unique|possible|values?|smallest|least|largest|greatest|minimum|maximum"
    r"|positive|negative|non-?negative|odd|even|prime|whole|natural|integers?|numbers?|two-digit|three-digit)"
)
_TARGET_END = r"(?= ?[.,?:∈]| [a-z]{2}| \(|$)"
_TARGET_VARIABLE = re.compile(rf"{_QUESTION_WORD}(?: {_MODIFIER}){{0,8}} ([a-zA-Z]){_TARGET_END}")
_TARGET_PREFILTER = re.compile(rf" [a-zA-Z]{_TARGET_END}")
_UNNAMED_TARGET = rf"(?:{_QUESTION_WORD}(?: {_MODIFIER}){{0,8}} (?:integer|number|prime)|\banswer(?: [a-z]+){{0,5}}?)"
_INTERVAL = (
    rf"(?:between|from|in the range|at least|(?:greater|more) than) {_INTEGER_BOUND}"
    rf" (?:and|but|to|through)(?: at most| less than| no more than)? {_INTEGER_BOUND}"
)
_INTERVAL_PREFILTER = re.compile(f" {_INTERVAL}")  # a literal first character makes a search fast
_MODULUS = re.compile(
    rf"(?:{_QUESTION_WORD}(?: is)? the (?:remainder|residue)\b[^.?]{{0,200}}? (?:divided by|modulo|mod)"
    rf"|\b(?i:find|compute|evaluate|what is) [^a-z.?]{{1,80}} (?:modulo|mod)) {_INTEGER_BOUND}(?: ?[.?]|$)"
)
_CHOICE_PHRASE = (
    r"\b(?i:which (?:one )?of|which(?: \w+){1,2} (?:from|among|in the (?:set|list))|(?:choose|select) from)\b"
)
_ITEM_SEPARATOR = re.compile(r"[,;:?](?!\d{3}\b)|\.(?!\d)|\b(?:or|and)\b")
_SET_SIZES_BY_NAME = {"day of the week": 7, "weekday": 7, "quadrant": 4}


def count_possible_answers(statement: str, answer: str) -> int | None:
    """Return the size of the smallest set to which `statement` restricts `answer`, or None if it states none.

    A range or a list counts only if it constrains the quantity that is asked for, and contains `answer`.
    """
    text, answer = _normalize_notation(statement), _normalize_notation(answer).rpartition("=")[2].strip()
    lowercase_text = text.lower()
    # Here and below, a substring test avoids most searches, which are much slower and rarely match.
    sizes = [
        size
        for name, size in _SET_SIZES_BY_NAME.items()
        if name in lowercase_text and re.search(rf"\b(?:what|which) {name}\b", lowercase_text)
    ]
    targets = _TARGET_VARIABLE.findall(text) if _TARGET_PREFILTER.search(text) else []
    target = targets[-1] if targets else None
    sizes += _count_listed_candidates(text, target, answer)
    if integer := re.fullmatch(r"(-?\d{1,9})(?:\.0+)?", answer):
        sizes += [len(values) for values in _find_ranges(text, target) if int(integer[1]) in values]
    return min(sizes, default=None)


def _normalize_notation(text: str) -> str:
    if _NOTATION_PREFILTER.search(text):
        for pattern, replacement in _REPLACEMENTS:
            text = pattern.sub(replacement, text)
    return " ".join(text.split())


def _build_variable_pattern(variable: str) -> str:
    """Return a pattern for `variable` on its own, outside any larger expression."""
    return rf"(?<![\w\\^|/+*-])(?<![+*-] ){variable}(?![\w(^|!/+*-]| [+*-] )"


def _find_ranges(text: str, target: str | None) -> Iterator[range]:
    """Yield each range of integers to which `text` restricts the variable `target`, or the unnamed answer."""
    if " mod" in text or "remainder" in text or "residue" in text:
        yield from (range(int(modulus)) for modulus in _MODULUS.findall(text))
    target_pattern = _UNNAMED_TARGET
    if target and not _is_continuous(text):
        variable = _build_variable_pattern(target)
        target_pattern += rf"|{variable},?(?: (?:is|be|lies|must|strictly|that|{_MODIFIER})){{0,6}}"
        lower_bounds = [
            int(bound) + (sign == "<") for bound, sign in re.findall(rf"{_INTEGER_BOUND} ([<≤]) {variable}", text)
        ]
        lower_bounds += [
            int(bound) + (sign == ">") for sign, bound in re.findall(rf"{variable} ([>≥]) {_INTEGER_BOUND}", text)
        ]
        upper_bounds = [
            int(bound) - (sign == "<") for sign, bound in re.findall(rf"{variable} ([<≤]) {_INTEGER_BOUND}", text)
        ]
        upper_bounds += [
            int(bound) - (sign == ">") for bound, sign in re.findall(rf"{_INTEGER_BOUND} ([>≥]) {variable}", text)
        ]
        # Several bounds on one side indicate a piecewise definition, not a constraint.
        if len(set(lower_bounds)) == len(set(upper_bounds)) == 1:
            yield range(lower_bounds[0], upper_bounds[0] + 1)
    if _INTERVAL_PREFILTER.search(text):
        for lower_bound, upper_bound in re.findall(rf"(?:{target_pattern})(?: strictly)? {_INTERVAL}", text):
            yield range(int(lower_bound), int(upper_bound) + 1)


def _is_continuous(text: str) -> bool:
    return bool(re.search(r"\breal\b", text)) and not re.search(r"\b(?:integer|whole number)\b", text)


def _count_listed_candidates(text: str, target: str | None, answer: str) -> Iterator[int]:
    """Yield the length of each list of candidate answers in `text` that contains `answer`."""
    if not target and not any(word in text.lower() for word in ("which", "from", "answer")):
        return
    target_pattern = f"(?:answer|{_build_variable_pattern(target)})" if target else "answer"
    patterns = (
        rf"{_CHOICE_PHRASE}(.{{1,400}})",
        rf"{target_pattern} (?:∈|(?:is|must be|be|equals) (?:either|one of|among|in|(?=-?\d+(?:,| or) -?\d)))"
        r"((?:[^.?]|\.\d){1,200})",
    )
    for list_text in (list_text for pattern in patterns for list_text in re.findall(pattern, text)):
        items = [value for item in _ITEM_SEPARATOR.split(list_text) if (value := _remove_prose(item))]
        if len(items) > 1 and answer.replace(" ", "") in items and not re.search(r"dots|\.\.\.|…", list_text):
            yield len(items)


def _remove_prose(item: str) -> str:
    """Return the value in a list item such as `the numbers 12` or `18 is prime`."""
    return re.sub(r"(?<![\\\w])[a-zA-Z]{2,}\b|\s", "", item)
