"""Decides whether a seed's statement is unambiguous enough to be reused in a child.

An error in a seed would propagate to every child that reuses its text, so the check is deliberately strict: every
word must be in the lexicon, and the patterns below cover the ambiguities that those words can express.
"""

import re

from .lexicon import LEXICON_WORDS, PAST_BY_VERB, PRONOUN_BY_NAME, find_pronouns, to_third_person
from .numerals import find_numerals
from .questions import split_sentences
from .topics import TOPIC_WORDS

MAX_STATEMENT_WORDS = 46
MAX_SENTENCE_WORDS = 27

_KNOWN_WORDS = LEXICON_WORDS | TOPIC_WORDS
_COUNT = r"(?:\d+|two|three|four|five|six|seven|eight|nine|ten)"
_TWO_PEOPLE = r"(?:[A-Z]\w+|[Hh](?:is|er) \w+) and (?:[A-Z]\w+|(?:his |her )?\w+)"
_AMBIGUITY_PATTERNS = (
    # A threshold or a rounding, which the calculations ignore.
    r"(?i:\bup to\b|\bover \$?\d)",
    # An unstated assumption, such as the number of working days in a week.
    r"\b(?:earn|charge|work)s?\b(?!.*\bdays\b).* (?:per|a) day\b.*\bweek",
    # A count of intervals, which may be off by one, or a frequency, which may or may not multiply.
    rf"(?i:(?<!for )\bevery (?:other|{_COUNT})\b)|\btwice a\b",
    # A comparison that has more than one interpretation.
    r"\b(?:times|twice|thrice|half|third|quarter|fourth|double|triple)s? (?:\w+er|more|less)\b",
    r"\d/\d+ (?:more|less|fewer)\b",
    r"(?:as (?:many|much|old|long)|(?:times|twice|half) the) (?:(?!more|less|fewer)[^.?,])* than\b",
    r"\bas (?:more|less|few)\b|\b(?:more|less|fewer) (?:(?!than)[^.?,])* as\b",
    # An amount that may be per item, per person or a total.
    rf"(?i:\b{_COUNT}) (?:[\w-]+ ){{1,4}}(?:for|at|costs?|costing|worth) \$[\d.,]*\d(?![\d.,]*(?: each| per| an? |/))",
    rf"{_TWO_PEOPLE} (?!each|both)\w+ \$?{_COUNT}\b|(?:than|as) {_TWO_PEOPLE}[.,]",
    # Mathematical notation, and irregular punctuation or number formats.
    r"[^ -~]|[\\{}^_=()\";*&#+]|\d:|\d \d|\d, ?\d\d?\b(?!,| and)| [,.?](?!\d)|\$\d+\.\d\b|\$\d+ dollars",
    r"\d[a-z]{1,2}\b(?<!st|nd|rd|th)|\ba \d+(?:rd|th)\b|\b(?:bought|buys) \$",
    # Grammatical errors and imprecise wording.
    r"\d (?!dollars|years)\w+s (?:more|less) than|\d less\b|number of (?:\w+ ){1,2}as\b",
    r"\b[Ee]ach \w+ cost |\w, do(?:es)? |\bthe remaining(?: (?:to|on|for|and)\b|[.,])",
    r"\d \w+, \$?\d(?![^.?]* and )|\b[Ii]f [^.?]* if |\b[Tt]here were (?:\$|\d+ dollars)|\b(?:is to be|left with)\b",
    r"^(?!.*(?:\$|dollars|weigh)).*\b[Hh]ow much\b|\bas much as (?:his|her) money|\bthan what\b|\b[Ee]ach of another\b",
    # A container's count, which may be per item or a total.
    r"\d (?:boxes|bags|packs) of \w+ that (?:hold|have|contain) \d(?![^.]* each)",
    # Malformed comparisons, tense and capitalization errors, and other nonstandard wording.
    r"^(?!.*\$).*\bas much as\b|\bpairs? of\b.*\bas many\b",
    r"\bas (?:many|much|old)(?: (?!as\b)[a-z]+){0,2} [A-Z]\w+[ .,](?!as\b)|\w and [A-Z]\w+ has\b|[A-Z]\w+s age\b",
    rf"^[A-Z][a-z]+ (?:{'|'.join(verb for verb, past in PAST_BY_VERB.items() if verb != past)}) ",
    r"^(?:He|She|They)\b|[.?] [a-z]|, (?:The|He|She)\b",
    r"\b(?:dozens|dozen of|per each|pieces of (?:\w+ )?\w+s|remain(?:s|ed|ing) with|the the)\b",
    r"\b(?:\w+s that costs|(?:does|did) \w+ (?:has|had)|a [aeio]\w+|less \w+s than)\b",
    r"(?i:\b(?:two|three|four)-(?:third|fourth|fifth)\b)|y's and\b",
)
_AMBIGUITY = re.compile("|".join(_AMBIGUITY_PATTERNS))
_SUBORDINATOR = "If|After|When|While|Before|Since|Because|As|On|In|At|For|To|During|Then|Each|Every"
_COMMA_SPLICE = re.compile(rf"(?!{_SUBORDINATOR})(?:\S+ ){{3}}.*, (?:he|she|they|it) ")
_MID_SENTENCE_NAME = re.compile(r"(?<= )[A-Z][a-z]+")
_CAPITALIZED_WORD = re.compile(r"[A-Z][a-z]+")
_QUANTIFIED_NOUN = re.compile(
    r"\b(?:per|every|[Ee]ach|[Hh]ow many) (?!one|of|more|do|did|are|will|is|were|total)([a-z]{4,})"
)
_COMMON_UNIT = re.compile(r"seconds?|minutes?|hours?|days?|weeks?|months?|years?|morning|night|dollars|person|people")
_STATIVE_VERBS = {"have", "need", "want", "like", "own", "cost", "weigh", "hold", "contain"}
_ACTION_VERBS = sorted(PAST_BY_VERB.keys() - _STATIVE_VERBS)
_PAST_ACTION = re.compile(
    rf"\b(?:(?:he|she|[A-Z][a-z]+) (?:{'|'.join(PAST_BY_VERB[verb] for verb in _ACTION_VERBS)})|did)\b"
)
_PRESENT_ACTION = re.compile(rf"\b(?:he|she|[A-Z][a-z]+) (?:{'|'.join(map(to_third_person, _ACTION_VERBS))})\b")


def is_unambiguous(statement: str) -> bool:
    """Return whether `statement` is short, well formed, in one tense, and consistent in its names and pronouns."""
    *body, question = split_sentences(statement)
    body_text = " ".join(body)
    question_names = _MID_SENTENCE_NAME.findall(question.rpartition(", ")[2])
    return (
        question.endswith("?")
        and statement.count(" ") < MAX_STATEMENT_WORDS
        and _has_only_known_words(statement)
        and all(sentence.count(" ") < MAX_SENTENCE_WORDS for sentence in (*body, question))
        and not any(sentence.startswith("If ") or _COMMA_SPLICE.match(sentence) for sentence in body)
        and all(name in body_text or question.count(name) > 1 for name in question_names)
        and not _AMBIGUITY.search(statement)
        and not (_PAST_ACTION.search(statement) and _PRESENT_ACTION.search(statement))
        and not _has_unmatched_pronoun(statement)
        and not any(map(_has_subject_pronoun_mismatch, body))
        and not _has_inconsistent_names(body, question)
        and not _has_undefined_noun(statement)
    )


def is_past_tense(text: str) -> bool:
    return bool(_PAST_ACTION.search(text) or re.search(r"\b(?:had|was|were)\b", text))


def _has_only_known_words(statement: str) -> bool:
    """Return False for a misspelling, a name with an unknown pronoun, or wording that the patterns do not cover."""
    numeral_offsets = {offset for numeral in find_numerals(statement) for offset in range(numeral.start, numeral.end)}
    return all(
        word[0] in PRONOUN_BY_NAME or word[0].lower() in _KNOWN_WORDS or word.start() in numeral_offsets
        for word in re.finditer(r"(?<![a-z]')\b[A-Za-z]+", statement)
    )


def _has_unmatched_pronoun(statement: str) -> bool:
    pronouns = {PRONOUN_BY_NAME[name] for name in _CAPITALIZED_WORD.findall(statement) if name in PRONOUN_BY_NAME}
    return bool(pronouns) and not pronouns.issuperset(find_pronouns(statement))


def _has_subject_pronoun_mismatch(sentence: str) -> bool:
    subject = sentence.partition(" ")[0]
    return subject in PRONOUN_BY_NAME and not {PRONOUN_BY_NAME[subject]}.issuperset(find_pronouns(sentence))


def _has_inconsistent_names(body: list[str], question: str) -> bool:
    """Return whether several names occur and no sentence relates them, which suggests two names for one person."""
    known_names = PRONOUN_BY_NAME.keys() | set(_MID_SENTENCE_NAME.findall(question))
    names_by_sentence = [known_names.intersection(_CAPITALIZED_WORD.findall(text)) for text in (*body, question)]
    are_related = any(len(names) > 1 for names in names_by_sentence) or re.search(r"\b(?:they|than|as)\b", question)
    return not are_related and len(set().union(*names_by_sentence)) > 1


def _has_undefined_noun(statement: str) -> bool:
    """Return whether the question or a rate uses a noun that occurs nowhere else in `statement`."""
    nouns = (noun for noun in _QUANTIFIED_NOUN.findall(statement) if not _COMMON_UNIT.fullmatch(noun))
    return any(statement.lower().count(re.sub(r"i?e?s$|y$", "", noun)) < 2 for noun in nouns)
