"""Conversion of Python, NumPy and sympy expressions to mathematical notation. Nothing is evaluated."""

import re

_MAX_CALLS = 40
_MODULE_PREFIX = re.compile(r"\b(?:np|numpy|c?math|sympy|sp|sym|scipy(?:\.special)?|fractions|mpmath)\.(?=[A-Za-z])")
_TEMPLATES = {
    "Rational Fraction": "(({0})/({1}))",
    "Integer Float float float32 float64 int int64 Decimal array Matrix": "{0}",
    "comb binomial": r"\binom{{{0}}}{{{1}}}",
    "factorial": "({0})!",
    "pow power Pow": "({0})^({1})",
    "root": "({0})^(1/({1}))",
    "log": r"\log_{{{1}}}({0})",
    "log10": r"\log_{{10}}({0})",
    "log2": r"\log_{{2}}({0})",
    "Abs fabs": "abs({0})",
    "ceiling": "ceil({0})",
    "radians deg2rad": "(({0})*pi/180)",
    "degrees rad2deg": "(({0})*180/pi)",
    "complex": "(({0})+({1})i)",
    "Eq": "{0}={1}",
    "Interval": "[{0},{1}]",
}
_TEMPLATE_BY_FUNCTION = {name: template for names, template in _TEMPLATES.items() for name in names.split()}
_CALL = re.compile(rf"(?<![\w\\])({'|'.join(_TEMPLATE_BY_FUNCTION)})\(")
_DELIMITER = re.compile(r"[][(){},]")
_IMAGINARY_UNIT = re.compile(r"(?<=\*)I\b|\bI(?=\*)|(?<=\d)j(?=\)?$)")


def rewrite_python(text: str) -> str:
    r"""Remove module prefixes and rewrite library calls: `np.log10(x)` becomes `\log_{10}(x)`."""
    is_python = _MODULE_PREFIX.search(text) is not None
    if is_python:
        text = re.sub(r"(?<=\.)E\b", "e", re.sub(r"(?<=\.)I\b", "i", text))
    text = _MODULE_PREFIX.sub("", text)
    for call in reversed(list(_CALL.finditer(text))[:_MAX_CALLS]):
        arguments, end = _split_arguments(text, call.end())
        template = _TEMPLATE_BY_FUNCTION[call[1]]
        if len(arguments) == 1 + ("{1}" in template):
            text = text[: call.start()] + template.format(*arguments) + text[end:]
        elif call[1] == "log" and is_python:
            text = f"{text[: call.start()]}ln({text[call.end() :]}"
    is_complex = re.fullmatch(r"\(?-?[\d.]+ ?[-+] ?[\d.]+j\)?", text) or "*I" in text or "I*" in text
    return _IMAGINARY_UNIT.sub("i", text) if is_complex and "\\" not in text else text


def _split_arguments(text: str, start: int) -> tuple[list[str], int]:
    """Return the arguments of the call whose first argument is at `start`, and the index after the call."""
    arguments, depth = [], 0
    for delimiter in _DELIMITER.finditer(text, start):
        if depth == 0 and delimiter[0] in ",)":
            arguments.append(text[start : delimiter.start()].strip(" '\""))
            start = delimiter.end()
            if delimiter[0] == ")":
                return arguments, start
        else:
            depth += (delimiter[0] in "([{") - (delimiter[0] in ")]}")
    return [], start
