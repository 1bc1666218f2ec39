"""Conversion of LaTeX, Unicode and plain-text maths to one normalized notation.

In that notation each operator is one character, `⦃ ⦄` enclose a set, `⟦ ⟧` enclose a matrix, `¶` ends a matrix row,
`¤` is the dollar sign, and a function keeps its backslash. The prefix `§` marks a word, which distinguishes `5 §cats`
from the product `5xyz`.
"""

import re
import unicodedata

from ...text.boxes import find_closing_brace
from ...text.number_words import convert_number_words
from .python_syntax import rewrite_python
from .units import UNITS

TRIGONOMETRIC_FUNCTIONS = ("sin", "cos", "tan", "cot", "sec", "csc")
FUNCTIONS = (
    *("arc" + name for name in TRIGONOMETRIC_FUNCTIONS),
    *("sinh", "cosh", "tanh", *TRIGONOMETRIC_FUNCTIONS),
    *("exp", "ln", "lg", "log", "abs", "floor", "ceil", "min", "max", "gcd", "lcm"),
)

# Each normalized symbol, with the space-separated LaTeX commands that it replaces.
_COMMANDS_BY_SYMBOL = {
    "": "left right big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr ! "
    "displaystyle textstyle limits rm bf it large Large LARGE huge Huge small",
    " ": "quad qquad , ; : ( ) [ ]",
    "*": "cdot times ast",
    "÷": "div",
    "≤": "le leq leqslant leqq",
    "≥": "ge geq geqslant geqq",
    "<": "lt",
    ">": "gt",
    "≠": "ne neq",
    "≈": "approx simeq",
    "≡": "equiv",
    "±": "pm",
    "∓": "mp",
    "∞": "infty",
    "∪": "cup",
    "∩": "cap",
    "∖": "setminus backslash",
    "∈": "in",
    "∅": "emptyset varnothing",
    "√": "sqrt",
    "°": "circ degree textdegree",
    "%": "%",
    "…": "ldots cdots dots",
    "|": "mid vert lvert rvert |",
    ":": "colon",
    "⦃": "{ lbrace",
    "⦄": "} rbrace",
    "⌊": "lfloor",
    "⌋": "rfloor",
    "⌈": "lceil",
    "⌉": "rceil",
    "⟨": "langle",
    "⟩": "rangle",
    "€": "euro",
    "l": "ell",
    " or ": "lor vee",
    " and ": "land wedge",
    " for all ": "forall",
    "\\frac ": "frac dfrac tfrac cfrac",
    "\\binom ": "binom dbinom tbinom",
    "\\overline ": "overline bar",
    " \\mod ": "mod bmod pmod",
}
_GREEK_LETTER_NAMES = "alpha beta gamma delta epsilon zeta eta theta kappa mu nu xi pi rho sigma tau phi chi psi omega"
_COMMANDS = {name: symbol for symbol, names in _COMMANDS_BY_SYMBOL.items() for name in names.split()}
_COMMANDS |= {name: unicodedata.lookup(f"GREEK SMALL LETTER {name}") for name in _GREEK_LETTER_NAMES.split()}
_COMMANDS |= {name.title(): _COMMANDS[name].upper() for name in _GREEK_LETTER_NAMES.split()}
_COMMANDS |= {" ": " ", "\n": " ", "$": "¤", "lambda": "λ", "varphi": "φ", "varepsilon": "ε"}
# Names that plain text writes without a backslash.
_PLAIN_NAMES = {name: f"\\{name} " for name in (*FUNCTIONS, "mod")}
_PLAIN_NAMES |= {name: _COMMANDS[name] for name in ("pi", "theta", "alpha", "beta", "sqrt")}
_PLAIN_NAMES |= {"cbrt": "√[3]", "inf": "∞", "infinity": "∞", "oo": "∞", "modulo": "\\mod "}
_PLAIN_NAMES |= {"asin": "\\arcsin ", "acos": "\\arccos ", "atan": "\\arctan "}

_CHARACTER_TRANSLATION = str.maketrans(
    dict.fromkeys("−–—‐‑", "-")
    | dict.fromkeys("×·⋅∙∗", "*")
    | dict.fromkeys("º˚∘", "°")
    | dict.fromkeys("\u200b\ufeff§¶", "")
    | {"⩽": "≤", "⩾": "≥", "≦": "≤", "≧": "≥", "’": "'", "′": "'", "⁄": "/", "∛": "√[3]", "∜": "√[4]", "、": ","}
    | {"ℝ": "\\mathbb{R}", "ℤ": "\\mathbb{Z}", "ℕ": "\\mathbb{N}", "ℚ": "\\mathbb{Q}", "Ø": "∅", "。": "."}
    | {chr(0x2460 + index): f"{index + 1}," for index in range(9)}  # circled digits, which list options
)
_COMBINING_OVERLINE = re.compile(r"(?:\d[\u0304\u0305\u0307])+")
_SCRIPT_OR_FRACTION = re.compile("([⁰¹²³⁴-⁹⁺⁻ⁿ]+)|([₀-₉]+)|([¼-¾⅐-⅞])")
# The control characters that `\frac`, `\boxed` and `\text` start with if their backslash was not escaped.
_UNESCAPED_COMMAND_START = re.compile(r"\f(?=rac)|\x08(?=oxed|egin|inom)|\t(?=ext|imes|heta|frac)|\r(?=ight)")
_ESCAPES = {"\f": "\\f", "\x08": "\\b", "\t": "\\t", "\r": "\\r"}
_STYLE_COMMAND = re.compile(
    r"\\(text(?:bf|it|rm|normal|sf|tt)?|mbox|emph|operatorname|math(?:rm|bf|it|sf)|boldsymbol|bm|hat|vec|"
    r"boxed|fbox|underline) ?\{"
)
_UPRIGHT_STYLES = ("text", "mbox", "mathrm", "emph")
_COMMAND = re.compile(r"\\([a-zA-Z]+|.)", re.S)
_LETTERS = re.compile(r"(?<![\\a-zA-Z§])(§?)([a-zA-Z]+)")
_SHORT_WORD = re.compile("or|in|to|is|of|[Nn][Oo]|if|on|up|and|all|any|add|sq|cu")
# Distinguishes a word from a product of variables, which has no vowel except for a leading `a`.
_WORD_SPELLING = re.compile("[eiou]|.a.|^a[^b-d].+s$|[A-Z]{2}s$")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        # Thousands separators other than the bare comma, which `answer_parser` distinguishes from a list separator.
        (r"(?<=\d)(?:\{,\}|'|,\\! ?|\\[,; ]|[ ~_](?=\d{3}(?>(?:[ ~_]\d{3})*)(?![\d/])))(?=\d{3}(?!\d))", ""),
        (r"(?<=\d)\{,\}(?=\d)", "."),
        (r"^(-?[\d.,/]+ )\(([A-Za-z][A-Za-z '-]{2,})\)$", r"\1(\\text{\2})"),  # the unit of "9 (apples)"
        (r"(?<=\d)\{:\}", ":"),
        (r"<sup>(.{1,20}?)</sup>", r"^{\1}"),
        (r"\\(?:left|right)\.|\\(?:[hv]?phantom|hspace|color|textcolor)\{[^{}]*\}|`|^\\(?=\d)", ""),
        (r"(?<=[\w)])\*\*(?=[\w(-])", "^"),
        (r"\*\*|^[*_]+(?=[^*_]+[*_]+$)|(?<=[^^])[*_]+$", ""),
        (r"\\mathbb\s*\{?\s*([RZNQC])(?:\s*\})?", lambda match: "ℝℤℕℚℂ"["RZNQC".index(match[1])]),
        (r"\{([^{}]+)\\choose([^{}]+)\}", r"\\binom{\1}{\2}"),
        (r"\{([^{}]+)\\over(?![a-z])([^{}]+)\}", r"\\frac{\1}{\2}"),
        (r"\\(?:begin|end)\{(?:align|gather|equation)(?:ed|\*)?\}", ""),
        (r"\\begin\{cases\}([^&]*)\\end\{cases\}", r"\1"),
        (r"(?<=\d) ?\\q?quad ?(?=[a-z] ?=)", ","),
        (r"\\begin\{array\}\{[lcr|]*\}", r"\\begin{matrix}"),
        (r"\\begin\{[pbB]?(?:small)?matrix\}", "⟦"),
        (r"\\end\{(?:[pbB]?(?:small)?matrix|array)\}", "⟧"),
        (r"\\not\s*=|(?<=\s)!=|(?<=[a-z])!=", "≠"),
        (r"<=", "≤"),
        (r">=", "≥"),
        (r"\+/-", "±"),
        (r"\.\.\.", "…"),
        (r"(?<=[)\]])\s*U\s*(?=[(\[])", "∪"),
        (r"(?<=\d)\s+x\s+(?=10\^)", "*"),
        (r"(?i)(?<![a-z\\])([ap])\.m\b\.?", r" \1m"),
    ]
]
_DEGREE = re.compile(r"\^\s*(?:°|\{\s*°\s*\}|\{o\}|o\b)")
_ORDINAL = re.compile(
    r"(?:(?<=\d)(?:\^\{? ?§?| ?§)(?:st|nd|rd|th)(?: ?\})?|(?<=1)st|(?<=2)nd|(?<=3)rd|(?<=\d)th)(?![a-z])"
)


def normalize_notation(text: str) -> str:
    """Convert `text` to the normalized notation that the module docstring defines."""
    if text.isascii() and text.isdigit():
        return text
    text = _UNESCAPED_COMMAND_START.sub(lambda match: _ESCAPES[match[0]], text)
    if "(" in text or "." in text or "*" in text or text.endswith("j"):
        text = rewrite_python(text)
    if not text.isascii():
        text = _COMBINING_OVERLINE.sub(lambda match: f"\\overline{{{match[0][::2]}}}", text)
        text = unicodedata.normalize(
            "NFKC", _SCRIPT_OR_FRACTION.sub(_convert_script_or_fraction, text).translate(_CHARACTER_TRANSLATION)
        )
    # A double backslash ends a row in an environment. Elsewhere it is a command that was escaped twice.
    text = text.replace("\\\\", "¶") if "\\begin" in text else re.sub(r"\\\\(?=[a-z]{2})", r"\\", text)
    text = " ".join(text.split())
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    if text.count("$") == 1 and "\\$" not in text:
        text = re.sub(r"\$(?=\s?[-\d.])|(?<=\d)\$", "¤", text)
    text = _COMMAND.sub(lambda match: _COMMANDS.get(match[1], match[0]), _strip_styles(convert_number_words(text)))
    text = _LETTERS.sub(_classify_letters, text.replace("$", " ").replace("~", " "))
    text = _ORDINAL.sub("", _DEGREE.sub("°", text))
    if "⟦" not in text:
        text = text.replace("¶", ",").replace("&", "")
    return " ".join(text.split()).strip(" ,;").removesuffix(".").rstrip()


def compact_notation(text: str) -> str:
    """Remove the word markers and spaces from normalized `text`."""
    return text.replace("§", "").replace(" ", "")


def _convert_script_or_fraction(match: re.Match[str]) -> str:
    """Convert a Unicode superscript, subscript or vulgar fraction to LaTeX."""
    digits = unicodedata.normalize("NFKC", match[0])
    if match[3]:
        return "\\frac{{{}}}{{{}}}".format(*digits.split("⁄"))
    return ("^{" if match[1] else "_{") + digits + "}"


def _strip_styles(text: str) -> str:
    """Remove font commands and boxes. Letters in an upright font are marked as words."""
    for match in reversed(list(_STYLE_COMMAND.finditer(text))[:100]):
        end = find_closing_brace(text, match.end(), len(text))
        if end is None:
            break
        before, content = text[: match.start()], text[match.end() : end]
        if match[1].startswith(_UPRIGHT_STYLES):
            content = _LETTERS.sub(r"§\2", content)
        padded_content = "{" + content + "}" if before.endswith(("^", "_")) else f" {content} "
        text = before + padded_content + text[end + 1 :]
    return text


def _classify_letters(match: re.Match[str]) -> str:
    """Rewrite a run of letters as a function, a marked word, or an unmarked product of variables."""
    word_marker, letters = match.groups()
    after = match.string[match.end() : match.end() + 3].lstrip()
    is_unit = len(letters) > 1 and letters.lower() in UNITS
    if letters in _PLAIN_NAMES and not (is_unit and after[:1] != "(" and not re.match(r"[a-zθ]\b", after)):
        return _PLAIN_NAMES[letters]
    if letters in ("e", "i"):
        return letters
    if word_marker or is_unit or _SHORT_WORD.fullmatch(letters):
        return "§" + letters
    if (call := re.fullmatch(r"([a-z]?)(sin|cos|tan|ln|log|sqrt|pi)([xyθ]?)", letters)) is not None:
        return call[1] + _PLAIN_NAMES[call[2]] + call[3]
    return "§" + letters if _is_word(letters) and not after.startswith(("^", "_")) else letters


def _is_word(letters: str) -> bool:
    if len(letters) < 3:
        return False
    if letters[0].isupper() and (letters.isupper() or letters[1:].islower()) and not letters.endswith(("xy", "yz")):
        return True
    return _WORD_SPELLING.search(letters) is not None
