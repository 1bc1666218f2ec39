"""Analysis of a question: its options, its given numbers, and the unit and form of answer that it requests."""

import re
from functools import cached_property

from ..text.derived_statements import split_problems
from ..text.number_words import ORDINALS, convert_number_words
from .lexicon import NUMBER, compile_phrases, get_content_words, get_stem
from .parsing.normalization import compact_notation, normalize_notation
from .parsing.units import UNITS, Unit, parse_leading_unit, split_unit_words

_MAX_QUESTION_CHARS = 4000
_MAX_EXERCISE_CHARS = 400
_SENTENCE_END = re.compile(r"(?<!Mrs)(?<!M[rs])(?<!Dr)[.?!]\s+(?=[A-Z(])|\n\n")
_REQUEST_WORD = re.compile(
    r"\?|\b(?:how|what|which|who|find|compute|determine|calculate|give|solve|write|convert)\b", re.I
)
_OPTION_LABEL = re.compile(r"(?:(?<![\w)])\(([A-J])\)|(?<!\S)([A-J])[).:](?=\s))")
_UNIT_NAME = r"([a-z]+(?:[ /][a-z]+){0,4})"
_REQUESTED_UNIT = re.compile(
    rf"(?=(?:how many|number of|(?:^|, |\(|answer )in) {_UNIT_NAME}|\b(?:in|into|to) {_UNIT_NAME}(?:[,.?)]|$))"
)
_COUNTED_NOUNS = re.compile(
    r"\b(?:how many|how much|how few|number of) (?:more |fewer |less |total )?([a-z]+(?: [a-z]+){0,2})"
)
_COUNTED_NOUNS_END = re.compile(
    r" (?:do|does|did|is|are|was|were|will|would|can|could|has|have|had|should|must|in|of|to)\b.*"
)
_TARGET_VARIABLE = re.compile(
    r"\b(?:[Ff]ind|[Ss]olve for|[Ww]hat is|[Cc]ompute|the value of) \$?([a-zA-Z])\$?(?:[.?]|$)"
)
_REQUESTED_BASE = re.compile(r"\b(?:in|to|into|as an?) (?:base[- ]*\$?(\d+)|(binary|octal|hexadecimal|decimal))")
_NAMED_BASES = {"binary": 2, "octal": 8, "decimal": 10, "hexadecimal": 16}
_FORMAT_INSTRUCTION = compile_phrases(
    r"boxed|step.by.step|(?:your|the) (?:final )?answers?|answer(?=>)|following (?:math\w* )?(?:problem|question)"
)
_EXERCISE_WORD = compile_phrases(
    "what|is|are|does|do|you|get|the|an|of|and|by|to|from|as|in|into|its|it|if|when|for|at|let|then|given|that|where",
    "with|this|following|please|find|compute|calculate|evaluate|determine|work|out|how|much|simplify|reduce|expand",
    "write|express|convert|rewrite|give|round|approximate|value|result|expression|exact|exactly|equals?|answer|your",
    "final|number|integer|whole|decimal|terminating|repeating|fraction|common|improper|mixed|simplest|lowest|terms",
    "form|scientific|notation|standard|nearest|(?:ten|hundred|thousand)(?:th)?|places?|significant|figures|add",
    "subtract|multiply|divided?|plus|minus|times|multiplied|over|sum|difference|between|product|quotient|remainder",
    "squared?|cubed?|root|power|raised|factorial|choose|half|twice|double|triple|percent(?:age)?|mod|modulo|greatest",
    "highest|least|divisor|factor|multiple|gcd|gcf|hcf|lcm|absolute|sqrt|log|ln|sin|cos|tan|pi|degrees|integral|limit",
    "mean|average|question|problem|d[xt]|[abcxyz]+|th",
    *ORDINALS,
)
_IMPERATIVE = re.compile(r"(?:Arrange|Sort|Order|Rank|List|Simplify|Reduce|Evaluate|Factor\w*|Expand|Express|Round)\b")


class Question:
    """The text of a question, with properties that are computed on first use. It is falsy if the text is empty."""

    def __init__(self, text: str | None) -> None:
        # A hint, and the earlier problems of a chain, can mention other units, options and answer formats.
        *earlier_problems, last_problem = split_problems(text or "")
        self.is_chain = bool(earlier_problems)
        self.text = last_problem[-_MAX_QUESTION_CHARS:].strip()

    def __bool__(self) -> bool:
        return bool(self.text)

    def matches_text(self, pattern: str) -> bool:
        """Return whether `pattern` occurs anywhere in the lower-cased question."""
        return re.search(pattern, self._lowercase_text) is not None

    def matches_request(self, pattern: str) -> bool:
        """Return whether `pattern` occurs in `request`."""
        return re.search(pattern, self.request) is not None

    def count_shared_words(self, sentence: str) -> int:
        """Return how many content words of `request` are also in `sentence`."""
        return len(self._request_words & get_content_words(sentence))

    def contains_sentence(self, sentence: str) -> bool:
        """Return whether `sentence` has at least three words and is copied from the question."""
        return len(re.findall("[A-Za-z]{2,}", sentence)) >= 3 and _strip_delimiters(sentence) in self._stripped_text

    def uses_variable(self, letter: str) -> bool:
        """Return whether `letter` is a variable, as `m` is in `4m + 5m` or `in terms of m` but not in `a 21 m rope`."""
        letter_pattern = rf"(?<![A-Za-z\\'’.]){letter}(?![A-Za-z])"
        if re.search(rf"{letter_pattern}\s*[+=<>*]|{letter_pattern} - |[+=] ?\d*{letter_pattern}", self.text):
            return True
        prefixes = [
            self.text[max(0, match.start() - 12) : match.start()] for match in re.finditer(letter_pattern, self.text)
        ]
        unit_prefix = r"(?:\d[$ ]*|\bin |[a-z]/|(?:text|mathrm)\{[ ~]*)$"
        return any(self.matches_text("simplif|expression") or not re.search(unit_prefix, prefix) for prefix in prefixes)

    def mentions_dimension(self, unit: Unit) -> bool:
        """Return whether the question mentions any unit with the dimension of `unit`."""
        words = re.findall(r"(?<![a-z'’\\])[a-z]+", self._lowercase_text)
        return any(UNITS[word].dimension == unit.dimension for word in words if word in UNITS and word != "in")

    @cached_property
    def request(self) -> str:
        """The last sentence that asks for something, with the instructions after it, in lower case."""
        sentences = _SENTENCE_END.split(self.text)
        request_indexes = [index for index, sentence in enumerate(sentences) if _REQUEST_WORD.search(sentence)]
        indexes = (
            [index for index in request_indexes if not _FORMAT_INSTRUCTION.search(sentences[index])]
            or [index for index, sentence in enumerate(sentences) if _IMPERATIVE.match(sentence)][:1]
            or request_indexes
        )
        return " ".join(" ".join(sentences[indexes[-1] if indexes else -1 :]).lower().split())

    @cached_property
    def compact_text(self) -> str:
        """The text in normalized notation without spaces, in which to search for an answer's expressions."""
        return compact_notation(normalize_notation(self.text))

    @cached_property
    def numbers(self) -> set[str]:
        """The given numbers, in digits and without thousands separators."""
        return {number.replace(",", "") for number in NUMBER.findall(convert_number_words(self.text))}

    @cached_property
    def options(self) -> dict[str, str]:
        """The options of a multiple-choice question, by letter. Empty for any other question."""
        if not re.search(r"[B-J][).:]", self.text):  # much faster than the search for labels
            return {}
        text = re.sub(r"\\(?:text|math)(?:bf|rm)?\s*\{\s*(\([A-J]\))[\\ ]*\}", r" \1 ", self.text)
        labels: list[re.Match[str]] = []
        for label in _OPTION_LABEL.finditer(text):
            letter = label[1] or label[2]
            if letter == "A":
                labels = [label]
            elif labels and ord(letter) == ord("A") + len(labels):
                labels.append(label)
        if len(labels) < 2:
            return {}
        ends = [label.start() for label in labels[1:]] + [len(text)]
        return {
            label[1] or label[2]: text[label.end() : end].strip().split("\n")[0]
            for label, end in zip(labels, ends, strict=True)
        }

    @cached_property
    def requested_unit(self) -> Unit | None:
        """The unit that the answer must be in: minutes for `How many minutes does it take?`."""
        for match in _REQUESTED_UNIT.finditer(self.request):
            words = split_unit_words(match[1] or match[2])
            unit, remaining_words = parse_leading_unit(words)
            if unit is None or words[0] in ("in", "second") or (match[2] and remaining_words):
                continue
            if len(words[0]) > 1 or not self.uses_variable(words[0]):
                return unit
        return None

    @cached_property
    def requested_base(self) -> int | None:
        """The radix in which the answer must be written, if the question names one."""
        matches = _REQUESTED_BASE.findall(convert_number_words(self._lowercase_text))
        return (_NAMED_BASES.get(matches[-1][1]) or int(matches[-1][0][:4])) if matches else None

    @cached_property
    def counted_nouns(self) -> set[str]:
        """Stems of the noun phrase being counted: `red` and `appl` in `How many red apples are left?`."""
        match = _COUNTED_NOUNS.search(self.request)
        return {get_stem(word) for word in _COUNTED_NOUNS_END.sub("", " " + match[1]).split()} if match else set()

    @cached_property
    def target_variable(self) -> str | None:
        """The variable to solve for, if the question names exactly one."""
        variables = _TARGET_VARIABLE.findall(self.text)
        return variables[0] if len(variables) == 1 else None

    @cached_property
    def is_exercise(self) -> bool:
        """Whether the question is pure arithmetic or algebra, in symbols or words, and not a word problem."""
        if not self.text or len(self.text) > _MAX_EXERCISE_CHARS:
            return False
        sentences = _SENTENCE_END.split(self.text)
        task = " ".join(text for text in sentences if re.search(r"\d", text) or not _FORMAT_INSTRUCTION.search(text))
        words = re.findall(r"(?<![\\a-z\d])[a-z]{2,}", convert_number_words(task.lower()))
        return bool(task) and all(map(_EXERCISE_WORD.fullmatch, words))

    @cached_property
    def expects_number(self) -> bool:
        return self.matches_request(
            r"\bhow (?!do|does|is|can)|"
            r"\b(?:value|number|sum|total|average|area|probability|compute|calculate|evaluate)\b"
        )

    @cached_property
    def expects_percent(self) -> bool:
        return self.matches_request(r"\b(?:what|which|the|a|in|nearest|many) (?:\w+ )?per ?cent|what %")

    @cached_property
    def _request_words(self) -> set[str]:
        return get_content_words(self.request)

    @cached_property
    def _stripped_text(self) -> str:
        return _strip_delimiters(self.text)

    @cached_property
    def _lowercase_text(self) -> str:
        return self.text.lower()


def _strip_delimiters(text: str) -> str:
    """Remove whitespace and LaTeX math delimiters."""
    return re.sub(r"\\[][()]|[\s$]", "", text)
