"""Tables of English number words, and their conversion to digits. Every table is in ascending order of value."""

import re

_SMALL_NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS_WORDS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINAL_WORDS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"

SMALL_NUMBERS = {word: value for value, word in enumerate(_SMALL_NUMBER_WORDS.split())}
TENS = {word: 10 * value for value, word in enumerate(_TENS_WORDS.split(), 2)}
CARDINALS = SMALL_NUMBERS | TENS
ORDINALS = {word: value for value, word in enumerate(_ORDINAL_WORDS.split(), 1)}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

_DIGIT_WORDS = {word: value for word, value in SMALL_NUMBERS.items() if 1 <= value <= 9}
_COMPOUNDS = {f"{tens}-{digit}": TENS[tens] + value for tens in TENS for digit, value in _DIGIT_WORDS.items()}
# The spelling of each integer from 0 to 99, such as 21: "twenty-one".
SPELLINGS = dict(sorted((value, word) for word, value in (CARDINALS | _COMPOUNDS).items()))

_DENOMINATORS = {word: value for word, value in ORDINALS.items() if value > 2} | {"half": 2, "halve": 2, "quarter": 4}
_BELOW_100 = rf"(?:(?:{'|'.join(TENS)})(?:[- ](?:{'|'.join(_DIGIT_WORDS)}))?|{'|'.join(CARDINALS)})\b"
_SCALE = rf"(?:{'|'.join(SCALES)})\b"
_CARDINAL = re.compile(rf"\b{_BELOW_100}(?: {_SCALE}(?:(?: and)? {_BELOW_100})?){{0,8}}", re.I | re.A)
# "3 quarters" means coins. Only the hyphenated "three-quarters" is a fraction.
_FRACTION = re.compile(
    rf"\b(\d{{1,2}})(?:-|(?! quarters) )({'|'.join(_DENOMINATORS)})s?\b(?![- ]grade| place)", re.I | re.A
)
_AND_A_FRACTION = re.compile(rf"(?<=\d) and an? ({'|'.join(_DENOMINATORS)})\b", re.I | re.A)
_NEGATIVE = re.compile(r"\b(?:negative |(?:^|(?<=\bis ))minus )(?=\d)", re.I | re.A)
_WORD = re.compile("[a-z]+")
_TRIGGER_WORDS = frozenset([*CARDINALS, *_DENOMINATORS, *(part + "s" for part in _DENOMINATORS), "negative", "minus"])


def convert_number_words(text: str) -> str:
    """Replace the number words in `text` with digits: `negative two and a half` becomes `-2 1/2`."""
    if _TRIGGER_WORDS.isdisjoint(_WORD.findall(text.lower())):
        return text
    text = _CARDINAL.sub(lambda match: str(_parse_cardinal(match[0])), text)
    text = _FRACTION.sub(lambda match: f"{match[1]}/{_DENOMINATORS[match[2].lower()]}", text)
    text = _AND_A_FRACTION.sub(lambda match: f" 1/{_DENOMINATORS[match[1].lower()]}", text)
    return _NEGATIVE.sub("-", text)


def _parse_cardinal(phrase: str) -> int:
    total = group_value = 0
    for word in _WORD.findall(phrase.lower()):
        if word == "hundred":
            group_value *= 100
        elif word in SCALES:
            total, group_value = total + group_value * SCALES[word], 0
        else:
            group_value += CARDINALS.get(word, 0)
    return total + group_value
