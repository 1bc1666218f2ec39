"""English word lists for screening. Statements in other languages are compared by their tokens alone."""

from ..text import number_words


def _split_words(text: str) -> list[str]:
    return text.split()


# Adding a word, such as "trillion", changes the normal forms and requires a new NORMAL_FORM_VERSION.
SCALES = {"dozen": 12} | {word: value for word, value in number_words.SCALES.items() if value <= 10**9}
NUMBER_WORDS = number_words.CARDINALS | SCALES
MULTIPLIERS = {"half": "0.5", "twice": "2", "double": "2", "doubles": "2", "thrice": "3", "triple": "3", "triples": "3"}

PRONOUNS = frozenset(_split_words("he she they him her them his hers their himself herself themselves"))

# Words whose presence depends on how a number or a name is written: "3rd", "$5", "twice", "Tom's".
AFFIX_WORDS = frozenset(_split_words("s st nd rd th dollar dollars times mr mrs ms dr"))

# Words that a paraphrase can add or remove without changing the problem.
STOP_WORDS = PRONOUNS | frozenset(
    _split_words(
        "a an the and or but so if then than that this these those there here it its i we you my our your of to in on "
        "at by for from with as into is are was were be been being am has have had having do does did will would can "
        "could should what which who how when where many much find compute calculate determine evaluate solve work "
        "out give tell me please value answer question problem following given let suppose now also all total "
        "altogether number result simplify express write s t"
    )
)

# Words that determine what is asked. Statements that differ in these are different problems, even if the answers match.
_KEYWORD_SYNONYMS = {
    "+": "sum plus",
    "-": "difference minus",
    "*": "product multiplied",
    "/": "quotient divided frac",
    "%": "percent",
    "gcd": "gcd gcf hcf",
    "lcm": "lcm",
    "max": "max maximum largest greatest biggest highest longest",
    "min": "min minimum smallest least lowest shortest",
    "mean": "mean average",
    "mod": "mod modulo pmod remainder",
    "perimeter": "perimeter circumference",
    "divisor": "divisor divisors factor factors",
    "log": "log ln logarithm",
    "sqrt": "sqrt √",
}
_KEYWORDS_WITHOUT_SYNONYMS = (
    "area volume radius diameter median mode range even odd prime composite positive negative not squared cubed "
    "sin cos tan cot sec csc arcsin arccos arctan floor lfloor ceiling lceil binom derivative integral determinant "
    "trace numerator denominator real imaginary ascending descending"
)
KEYWORDS = {word: meaning for meaning, words in _KEYWORD_SYNONYMS.items() for word in _split_words(words)} | {
    word: word for word in _split_words(_KEYWORDS_WITHOUT_SYNONYMS)
}
