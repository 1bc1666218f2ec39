"""Finds the people and the topics in a seed's text."""

import random
import re
from collections import Counter

from .lexicon import PAST_BY_VERB, PRONOUN_BY_NAME, Person, find_pronouns, to_third_person
from .topics import SINGULAR_BY_PLURAL, Topic, create_topic, sample_topic_with_tag, to_payment_variant

WORD = re.compile(r"[A-Za-z]+(?:-[a-z]+)?")
_WORD_OR_NUMBER = re.compile(r"[a-z]+(?:-[a-z]+)?|\d+")
_COUNT = re.compile(r"\d+|two|three|four|five|six|seven|eight|nine|ten|dozen|many")
_FINITE_VERB = "|".join(f"{to_third_person(verb)}|{past}" for verb, past in PAST_BY_VERB.items())
_NAMED_SUBJECT = re.compile(
    r"(?:^|(?<!Mr)(?<!Mrs)(?<!Ms)(?<!Dr)[.,] |If )"
    r"(?!(?:There|It|He|She|They|Each|\w*[Oo]ne|Th\w[st]|Wh\w+|\w+ing|\w+day)\b)"
    rf"([A-Z][a-z]+) (?:is|was|loves|{_FINITE_VERB})\b"
)
_PRONOUN = re.compile(r"\b(?:he|him|his|she|her)\b", re.IGNORECASE)
_PROPER_NOUN = re.compile(r"(?<=[a-z,] )(?!\w+day\b)[A-Z][a-z]+")
# Maps "flour" to "pounds of flour", for example. The first matching topic in topics.toml takes precedence.
_PLURAL_BY_MASS_NOUN = {
    plural.partition(" of ")[2]: plural for plural in reversed(SINGULAR_BY_PLURAL) if " of " in plural
}
_TOPIC_LAST_WORDS = {plural.split()[-1] for plural in SINGULAR_BY_PLURAL}
_UNIT_NOUNS = {"dollars", "years", "hours", "minutes", "boxes", "people"}


def find_people(text: str) -> list[Person]:
    """Return the people named in `text`, in order.

    A name that is not in the lexicon is included if it is the first named subject and its pronoun is certain.
    """
    names = dict.fromkeys(word for word in WORD.findall(text) if word in PRONOUN_BY_NAME)
    people = [Person(name, PRONOUN_BY_NAME[name]) for name in names]
    match = _NAMED_SUBJECT.search(text)
    if not match:
        return people
    subject = match[1]
    if subject in names or subject.lower() in text or subject.lower() in SINGULAR_BY_PLURAL:
        return people
    if any(name.startswith(subject) for name in PRONOUN_BY_NAME):
        return people  # a prefix of a known name is more likely a typo than a name
    if set(_PROPER_NOUN.findall(text)) - {subject, *names}:
        return people  # the pronouns may refer to another person
    if len(_PRONOUN.findall(text)) < 2:
        return people  # a single pronoun may be a typo
    unmatched_pronouns = set(find_pronouns(text)) - {person.pronoun for person in people}
    if len(unmatched_pronouns) != 1:
        return people
    return [Person(subject, "he" if "he" in unmatched_pronouns else "she"), *people]


def find_topics(text: str, rng: random.Random) -> list[Topic]:
    """Return the known topics that `text` counts or asks about, the most prominent first."""
    top_nouns = _score_nouns(text).most_common(3)
    topics = [create_topic(plural, rng, text) for plural, score in top_nouns if score and score * 4 >= top_nouns[0][1]]
    mentions_income = re.search(r"\b(?:earn|(?:is|gets) paid|salary|wage|makes \$)", text)
    payment_topics = [
        to_payment_variant(topic) for topic in topics if (mentions_income if topic.plural == "dollars" else "$" in text)
    ]
    if [topic.plural for topic in topics] == ["dollars"] and re.search(r"\b(?:buys?|bought|costs?)\b", text):
        topics.append(to_payment_variant(sample_topic_with_tag("prize", rng)))  # the purchased item is not a topic
    return list(dict.fromkeys([*payment_topics, *topics]))


def _score_nouns(text: str) -> Counter[str]:
    """Score each topic's plural by its occurrences in `text`. A noun that the question asks about scores highest."""
    words = _WORD_OR_NUMBER.findall(text.lower())
    scores: Counter[str] = Counter()
    for index, word in enumerate(words):
        if word not in _TOPIC_LAST_WORDS:
            continue
        preceding_words = words[max(0, index - 3) : index]
        phrases = (" ".join([*preceding_words[start:], word]) for start in range(len(preceding_words) + 1))
        measured_plural = _PLURAL_BY_MASS_NOUN.get(word) if preceding_words[-1:] in (["of"], ["much"]) else None
        if plural := next((phrase for phrase in phrases if phrase in SINGULAR_BY_PLURAL), measured_plural):
            is_queried = "how" in words[max(0, index - 5) : index] and not {"many", "much"}.isdisjoint(preceding_words)
            is_counted = any(map(_COUNT.fullmatch, preceding_words))
            scores[plural] += 9 if is_queried else 2 if is_counted and plural not in _UNIT_NOUNS else 1
    if {"old", "older", "age"}.isdisjoint(words):
        del scores["years"]
    scores["dollars"] += min(3, 2 * text.count("$"))
    return scores
