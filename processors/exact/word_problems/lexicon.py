"""Person names, pronouns and verb forms, loaded from lexicon.toml."""

import random
import re
import tomllib
from pathlib import Path
from typing import Literal

from msgspec import Struct

Pronoun = Literal["he", "she"]
Tense = Literal["present", "past", "future"]

_LEXICON = tomllib.loads(Path(__file__).with_name("lexicon.toml").read_text("utf-8"))
_FEMALE_NAMES: tuple[str, ...] = tuple(_LEXICON["female_names"].split())
_MALE_NAMES: tuple[str, ...] = tuple(_LEXICON["male_names"].split())
_MAX_DISTINCT_PREFIX_ATTEMPTS = 50

PRONOUN_BY_NAME: dict[str, Pronoun] = {
    name: "she" if name in _FEMALE_NAMES else "he" for name in (*_FEMALE_NAMES, *_MALE_NAMES)
}
_PRONOUN_PATTERNS: dict[Pronoun, re.Pattern[str]] = {
    "he": re.compile(r"\b(?:[Hh]e|[Hh]is|him)\b"),
    "she": re.compile(r"\b(?:[Ss]he|[Hh]er)\b"),
}


class Person(Struct, frozen=True, array_like=True):
    name: str
    pronoun: Pronoun


def sample_person(existing_text: str, rng: random.Random, pronoun: str | None = None) -> Person:
    """Return a person whose name, and if possible whose two-letter name prefix, is not in `existing_text`."""
    attempt_count = 0
    while True:
        name = rng.choice(_FEMALE_NAMES if (pronoun or rng.choice(("she", "he"))) == "she" else _MALE_NAMES)
        attempt_count += 1
        if (name[:2] if attempt_count < _MAX_DISTINCT_PREFIX_ATTEMPTS else name) not in existing_text:
            return Person(name, PRONOUN_BY_NAME[name])


def find_pronouns(text: str) -> list[Pronoun]:
    """Return the pronouns that occur in `text` in any form: "his" and "him" count as "he"."""
    return [pronoun for pronoun, pattern in _PRONOUN_PATTERNS.items() if pattern.search(text)]


def to_third_person(verb: str) -> str:
    if verb == "have":
        return "has"
    if verb.endswith("y") and verb[-2] not in "aeiou":
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "x", "ch", "sh", "o")) else "s")


PAST_BY_VERB: dict[str, str] = {
    verb: past or verb.removesuffix("e") + "ed"
    for verb, _, past in (entry.partition("/") for entry in _LEXICON["verbs"].split())
}
_VERB_BY_THIRD_PERSON = {to_third_person(verb): verb for verb in PAST_BY_VERB}

LEXICON_WORDS = frozenset(
    [*_LEXICON["common_words"].split(), *_VERB_BY_THIRD_PERSON, *PAST_BY_VERB, *PAST_BY_VERB.values()]
)


def conjugate_verb(present_form: str, tense: Tense) -> str:
    """Return `present_form`, a singular or plural verb in the present tense, in `tense`."""
    if tense == "present":
        return present_form
    if present_form in ("is", "are"):
        return "will be" if tense == "future" else {"is": "was", "are": "were"}[present_form]
    verb = _VERB_BY_THIRD_PERSON.get(present_form, present_form)
    return PAST_BY_VERB[verb] if tense == "past" else f"will {verb}"
