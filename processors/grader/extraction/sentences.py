"""Splitting of a reply into sentences, and of a sentence into the values that it mentions."""

import re

from ...text.number_words import convert_number_words
from ..lexicon import compile_phrases
from ..parsing.normalization import FUNCTIONS
from ..parsing.repeating_decimals import replace_ellipsis
from .mentions import Mention

_MAX_SENTENCE_CHARS = 800
_MAX_MENTIONS = 40  # only degenerate, repetitive output exceeds this limit

# Each LaTeX span is replaced with one private-use character, so that no split falls inside it.
_FIRST_PLACEHOLDER = 0xE000
_PLACEHOLDER = "[\ue000-\uf8ff]"
_PRICE = r"\d[\d,.]*+(?>(?: ?[-+*/=x×] ?[\d,.]++)*)[ ,.)*/]++(?:[a-zA-Z]{2}|a )"
_LATEX = re.compile(
    r"\$\$(.{1,1500}?)\$\$|\\\[(.{1,1500}?)\\\]|\\\((.{1,600}?)\\\)"
    r"|(\\begin\{\w+\*?\}.{1,1500}?\\end\{\w+\*?\})"
    rf"|(?<![\\\d])\$(?!{_PRICE})((?:\\\$|[^$\n]){{1,600}}?)\$(?![\d.]*\d)",
    re.S,
)
_AFTER_DISPLAY = re.compile(r"(\\\]|\$\$(?<=\S..)(?= )) *(?=(?<!\])\$\$|\\\[|[A-Z][a-z])")
_IGNORED_MARKUP = re.compile(r"<<[^<>\n]{0,200}>>|&nbsp;|~~[^~\n]{0,200}~~|</?(?:p|b|i|br|em|strong|code)>|`|\r")
_EMPHASIS = re.compile(r"(?=[*_])(?<!\S)(\*|__?)([^\s*_](?:[^*_\n]{0,40}[^\s*_])?)\1(?![\w*])")
_LINE_START = re.compile(
    r"^ *(?:#{1,6} |> |-{3,}$|[-*•] +)?"
    r"(?:(?:\*\*)?(?:(?:step|case|part) \d+[:.)]|(?<=\n)\d{1,2}[.)](?= +\S)|1[.)](?= +\S.*\n+2[.)]))(?:\*\*(?= ))?)?",
    re.I | re.M,
)
_PART_LABEL = re.compile(r"^(?:\*\*)?(?:\(\d\)|\d\)|\[\d\])[.:]?(?:\*\*)?:? +(?=\**[^\W\d]{2}|[\dI\ue000-\uf8ff$\\])")
_LINE_CONTINUATION = re.compile(r"(:(?:\*\*)?|i(?<=\bi)s|a(?<=\ba)re|b(?<=\bb)e|answer\**|Answer\**) *\n\s*")
_VALUE_LINE = re.compile(rf" *(?:[a-z] ?= ?)?(?:-?[\d./]+|{_PLACEHOLDER}) *")
_SENTENCE_BOUNDARY = re.compile(
    r"\n+| (?<=[.!]\*\* ) *"
    r"| (?<=[.!?] )(?<!\bMrs\. )(?<!\b[MDR][rs]\. )"
    r"(?: *(?=[A-Z])|(?<!\d! )(?<!sq\. |\.[meg]\. )(?<!approx\. )(?<!\b[A-J]\. ) *)"
    r"| (?<=[-,;–—] )(?=(?:anything else|(?:would|do) you|let me know|does that)\b)"
)

_PRONOUN_ONE = compile_phrases(
    r"(?:the|this|that|each|every|no|any|which|another|\w+er|\w+est|last|first) one",
    r"one (?:of|another|can|way|by one)",
)
_WORD_OPERATORS = [
    (re.compile(r"(?:the )?(?:square root of|(?<!\\)sqrt) (?=\d)"), "√"),
    (re.compile(r"(?<=\d) over (?=\d)"), "/"),
    (re.compile(r"(?:plus or minus|\+/-) ?"), "±"),
]
_WORD = re.compile(r"(?<![\\{a-zA-Z])[a-zA-Z]{2}|\*\*")
_TOKEN = re.compile(r"\*\*|(?:[^\s*{]|\*(?!\*)|(?<=\w)\*\*(?=\d)|\{(?:[^{}]|\{[^{}]*\})*\}|\{)+")
_MATH_TOKEN = re.compile(
    rf"[\d₀-₉\\^√π∞¼-¾⅐-⅞]|{_PLACEHOLDER}|\b(?:sqrt|{'|'.join(FUNCTIONS)})\(|^\(?[a-zA-Z][-+*/=<>(][a-z)(]\)?(?![a-z.])"
)
_OPERATOR = re.compile(r"[-+*/=<>×÷·−±≈≤≥≠∪^:x]|[<>]=")
_SYMBOL = re.compile(rf"[(\[-]*(?:[a-zA-Z]|pi|inf|{'|'.join(FUNCTIONS)})[)\]]*")
# The start of a new number, as opposed to the second half of `1 000` or `2 1/2`.
_NEW_NUMBER = re.compile(r"\$?\d(?!\d\d$|\d*/)|\(\d[\d.,]*\)?$")
_PUNCTUATION = ".,;:?\"'。"


class Passage:
    """A text split into `sentences`, in which placeholders stand for LaTeX spans and emphasis is written as `**`."""

    def __init__(self, text: str) -> None:
        self.source = text
        self._latex_spans: list[str] = []
        self._mentions_by_sentence: dict[str, list[Mention]] = {}
        text = _IGNORED_MARKUP.sub("", text if text.isascii() else re.sub(_PLACEHOLDER, "", text))
        if "$" in text or "\\" in text:
            text = _LATEX.sub(self._create_placeholder, _AFTER_DISPLAY.sub(r"\1\n", text))
        text = replace_ellipsis(text)
        text = _LINE_CONTINUATION.sub(r"\1 ", _LINE_START.sub("", _EMPHASIS.sub(r"**\2**", text)))
        sentences = (sentence.strip() for sentence in _SENTENCE_BOUNDARY.split(_join_value_lines(text)))
        unlabelled_sentences = (_PART_LABEL.sub("", sentence) for sentence in sentences if sentence.strip("*. "))
        self.sentences = [get_tail(sentence, _MAX_SENTENCE_CHARS) for sentence in unlabelled_sentences]

    def restore_latex(self, text: str) -> str:
        """Replace each placeholder in `text` with its LaTeX span, without the delimiters."""
        if not self._latex_spans:
            return text
        return re.sub(_PLACEHOLDER, lambda match: self._latex_spans[ord(match[0]) - _FIRST_PLACEHOLDER], text)

    def get_mentions(self, sentence: str) -> list[Mention]:
        """Return the values that occur in `sentence`, from left to right. The result is cached."""
        if sentence not in self._mentions_by_sentence:
            self._mentions_by_sentence[sentence] = self._find_mentions(sentence)
        return self._mentions_by_sentence[sentence]

    def _create_placeholder(self, match: re.Match[str]) -> str:
        """Store a LaTeX span and return its placeholder, followed by any period or comma that ended the span."""
        content = match[match.lastindex or 0].strip()
        self._latex_spans.append(content.rstrip(".,"))
        punctuation = content[len(self._latex_spans[-1]) :][:1]
        return chr(_FIRST_PLACEHOLDER + len(self._latex_spans) - 1) + punctuation

    def _find_mentions(self, sentence: str) -> list[Mention]:
        if "one" in sentence.lower():  # the pronoun in "the last one" must not become the digit 1
            sentence = _PRONOUN_ONE.sub(lambda match: match[0].lower().replace("one", "such"), sentence)
        sentence = convert_number_words(sentence)
        for pattern, symbol in _WORD_OPERATORS:
            sentence = pattern.sub(symbol, sentence)
        mentions = []
        spans = _find_math_spans(sentence)
        for start, end in spans if len(spans) <= _MAX_MENTIONS else ():
            text = _strip_unmatched_bracket(sentence[start:end].rstrip(_PUNCTUATION).lstrip(":\"' "))
            start = sentence.index(text, start)
            end = start + len(text)
            mentions.append(Mention(self.restore_latex(text).strip(), sentence[:start], sentence[end:], end))
        return [mention for mention in mentions if mention.text]


def get_tail(text: str, max_chars: int) -> str:
    """Return at most the last `max_chars` characters of `text`, without a partial word or number at the start."""
    return text if len(text) <= max_chars else re.sub(r"^\S*", "", text[-max_chars:])


def _join_value_lines(text: str) -> str:
    """Append each line that contains only a value to the previous line, if that line ends with a colon and values."""
    lines: list[str] = []
    is_in_list = False
    for line in text.split("\n"):
        if is_in_list and _VALUE_LINE.fullmatch(line):
            lines[-1] += ", " + line.strip()
        else:
            lines.append(line)
            is_in_list = ": " in line and _VALUE_LINE.fullmatch(line.rpartition(": ")[2]) is not None
    return "\n".join(lines)


def _find_math_spans(sentence: str) -> list[tuple[int, int]]:
    """Return the start and end offsets of each run of consecutive mathematical tokens."""
    if re.search(r"[\\^]", sentence) and not _WORD.search(sentence):
        return [(0, len(sentence))]
    tokens = list(_TOKEN.finditer(sentence))
    token_texts = [token[0].rstrip(_PUNCTUATION) or token[0] for token in tokens]
    is_operator = [_OPERATOR.fullmatch(text) is not None for text in token_texts] + [False]
    spans: list[tuple[int, int]] = []
    span_text = ""
    for index, token in enumerate(tokens):
        text = token_texts[index]
        is_in_brackets = _count_open_brackets(span_text) > 0
        is_next_to_math = is_operator[index + 1] or is_in_brackets or (span_text and is_operator[index - 1])
        if not (is_operator[index] or _MATH_TOKEN.search(text) or (is_next_to_math and _SYMBOL.fullmatch(text))):
            span_text = ""
            continue
        is_terminated = span_text.endswith((",", ";", ":")) and not span_text.endswith(" :") and not is_in_brackets
        if span_text and not is_terminated and not (span_text[-1].isdigit() and _NEW_NUMBER.match(text)):
            spans[-1] = (spans[-1][0], token.end())
        else:
            spans.append(token.span())
        span_text = sentence[slice(*spans[-1])]
    return [(start, end) for start, end in spans if re.search(rf"[\w∞]|{_PLACEHOLDER}", sentence[start:end])]


def _count_open_brackets(text: str) -> int:
    return sum(map(text.count, "([")) - sum(map(text.count, ")]"))


def _strip_unmatched_bracket(text: str) -> str:
    """Remove a leading or trailing parenthesis that belongs to the surrounding sentence."""
    if _count_open_brackets(text) > 0:
        return text.removeprefix("(")
    return text.removesuffix(")").rstrip(_PUNCTUATION) if _count_open_brackets(text) else text
