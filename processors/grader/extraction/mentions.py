"""A mention: one occurrence of a value in a sentence, with its context."""

import re
from dataclasses import dataclass
from functools import cached_property

from ..lexicon import NUMBER, compile_phrases, get_stem
from ..parsing.repeating_decimals import REPEATING_PHRASE
from ..parsing.units import MULTIPLIERS, Unit, parse_leading_unit, split_unit_words
from ..question import Question

_OPERATION_BEFORE = compile_phrases(
    r"plus|minus|times|twice|(?:divided|multiplied) by|choose",
    r"(?:half|root|square|cube|log|sine|cosine|reciprocal|inverse|multiple|factor|power) of",
    after=" $",
)
_OPERATION_AFTER = compile_phrases(
    r"(?:[a-z]+ ){0,3}(?:[-+*/×÷=]|x )",
    r"plus|minus|times \d|by \d|divided|multiplied|choose|to the (?:power|\d)|(?:more|less) than [b-z]\b",
    before=" ",
    after="",
)
_DANGLING_OPERATOR = re.compile(r"^(?:[+*/×÷][^/]|[-x] [\d$])[^=]*$|[-+*/×÷=]$")
_VALUE_SUFFIX = compile_phrases(
    r"[ap]\.?m\b\.?|o'clock|\(?(?:in )?base[- ]\d+\)?",
    r"(?:squared|cubed|factorial|pi|or (?:more|less|fewer|so))\b",
    rf"(?:{'|'.join(MULTIPLIERS)})\b(?: dollars)?",
    rf"%?{REPEATING_PHRASE}(?: ?%| percent)?",
    before=" ?",
    after="",
)
_FOLLOWING_WORDS = re.compile(r"(?: ?(?:[A-Za-z]++(?!')(?:\^\d|[²³])?|[/%°])){0,8}")


@dataclass
class Mention:
    """One value in a sentence, with the text on both sides of it."""

    text: str  # a number, an expression, or a calculation with its result
    before: str  # the part of the sentence before `text`
    after: str  # the part of the sentence after `text`
    end: int  # the offset of `after` in the sentence

    @cached_property
    def left_context(self) -> str:
        """The last 200 characters of `before`, without bold markers."""
        return self.before[-200:].replace("**", "")

    @property
    def is_bold(self) -> bool:
        return self.before.count("**") % 2 == 1

    @cached_property
    def is_result(self) -> bool:
        """Whether `text` is a calculation with its result, such as `5 + 3 = 8`."""
        return re.search(r"=|≈|\\approx", self.text) is not None

    @cached_property
    def is_operand(self) -> bool:
        """Whether the value is an input of an operation, as 5 is in `5 plus 3`."""
        has_word_operator = _OPERATION_BEFORE.search(self.left_context[-20:]) or _OPERATION_AFTER.match(self.after)
        return bool(_DANGLING_OPERATOR.search(self.text) or (has_word_operator and not self.is_result))

    @property
    def unit(self) -> Unit | None:
        return parse_leading_unit(self._get_following_words())[0]

    def is_given_number(self, question: Question) -> bool:
        """Return whether the mention only repeats a number from `question`."""
        numbers = NUMBER.findall(self.text)
        return len(numbers) == 1 and not self.is_result and numbers[0].replace(",", "") in question.numbers

    def has_counted_noun(self, question: Question) -> bool:
        """Return whether the words after the value name what `question` counts."""
        words = re.split(r" (?:and|or|in|for|to)\b|[^\w -]", self.after.replace("**", ""))[0].split()[:3]
        return bool(question.counted_nouns) and question.counted_nouns <= {get_stem(word) for word in words}

    def format_value(self, question: Question) -> str:
        """Return the value with its unit, and without the calculation that produced it."""
        text = self._strip_calculation()
        if not self.after and not question.matches_text(r"!|factorial|arrange|permut|\bways\b"):
            text = re.sub(r"^([\d.,]+)!$", r"\1", text)  # an exclamation mark, not a factorial
        if suffix := _VALUE_SUFFIX.match(self.after.replace("**", "")):
            return text + suffix[0]
        words = self._get_following_words()
        unit, remaining_words = parse_leading_unit(words)
        if unit is None or words[0] in ("in", "second") or "_" in text or not re.search(r"(?:[\d}π]|pi)$", text):
            return text
        unit_name = re.sub(r" (?:an?|each)$", "", " ".join(words[: len(words) - len(remaining_words)]))
        # `\text` keeps the parser from taking a one-letter unit for a variable.
        is_letter_unit = len(words[0]) == 1 and not question.uses_variable(words[0])
        return f"{text} \\text{{{unit_name}}}" if is_letter_unit and words[0] != "k" else f"{text} {unit_name}"

    def _strip_calculation(self) -> str:
        calculation, _, result = self.text.rpartition("=")
        unit_letters = set(re.findall(r"\d([gmhsL])$", result))
        variables = set(re.findall(r"[A-Za-z]+", calculation.replace(" x ", ""))) - unit_letters
        return self.text if variables or calculation.endswith(("<", ">", "!")) else result.strip()

    def _get_following_words(self) -> list[str]:
        match = _FOLLOWING_WORDS.match(self.after.replace("**", ""))
        return split_unit_words(match[0] if match else "")
