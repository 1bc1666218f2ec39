"""Replaces the people and the counted nouns in a seed's text."""

import random
import re

from msgspec.structs import replace

from .entities import WORD, find_people
from .lexicon import sample_person
from .seed_text import SeedText
from .topics import SINGULAR_BY_PLURAL, get_interchangeable_nouns

_PLURAL_BY_SINGULAR = {singular: plural for plural, singular in SINGULAR_BY_PLURAL.items()}
_BEFORE_STANDALONE_NOUN = re.compile(
    r"(?:^|[\d.,] |\b(?:an?|the|of|many|more|fewer|his|her|their|each|per|some|and|as|total|every|all|one|two|three"
    r"|four|five|six|seven|eight|nine|ten|dozen|remaining|new|red|blue|green|sells|buys|selling|has|no) )$",
    re.IGNORECASE,
)
_AFTER_STANDALONE_NOUN = re.compile(
    r"[.,?]| (?:and|in|on|to|for|from|at|than|as|each|per|a|left|does|did|do|will|are|were|is|that|he|she|they|with)\b"
)
_WORD_WITH_ARTICLE = re.compile(r"\b([Aa]n? )?([A-Za-z]+)")


def substitute_nouns(seed_text: SeedText, rng: random.Random) -> SeedText | None:
    """Return `seed_text` with other nouns from the same topic groups, or None if no noun can safely be replaced."""
    text = f"{seed_text.statement}\n{seed_text.solution}"
    replacements: dict[str, str] = {}
    words = WORD.findall(seed_text.statement.lower())
    for plural in dict.fromkeys(_PLURAL_BY_SINGULAR.get(word, word) for word in words):
        if plural in SINGULAR_BY_PLURAL and _is_standalone_noun(plural, seed_text.statement):
            used_text = text.lower() + " ".join(replacements.values())
            candidates = [
                candidate
                for candidate in get_interchangeable_nouns(plural)
                if SINGULAR_BY_PLURAL[candidate] not in used_text
            ]
            if candidates:
                replacements[plural] = rng.choice(candidates)
                replacements[SINGULAR_BY_PLURAL[plural]] = SINGULAR_BY_PLURAL[replacements[plural]]
    replacements |= {old_noun.capitalize(): new_noun.capitalize() for old_noun, new_noun in replacements.items()}
    return _replace_words(seed_text, replacements) if replacements else None


def _is_standalone_noun(plural: str, statement: str) -> bool:
    """Return False if the noun is ever part of a compound, as in "apple pie" or "chocolate chip cookies"."""
    return all(
        _BEFORE_STANDALONE_NOUN.search(statement[: match.start()])
        and (match[0].lower() == plural or _AFTER_STANDALONE_NOUN.match(statement, match.end()))
        for match in re.finditer(rf"\b(?:{plural}|{SINGULAR_BY_PLURAL[plural]})\b", statement, re.IGNORECASE)
    )


def substitute_people(seed_text: SeedText, retained_names: str, rng: random.Random) -> SeedText:
    """Return `seed_text` with new names, except for the space-separated `retained_names`."""
    existing_text, replacements = f"{seed_text.statement} {seed_text.solution} {retained_names}", {}
    for person in find_people(seed_text.statement):
        name = person.name
        is_in_longer_name = re.search(rf"(?:Mr|Mrs|Ms|Dr|St)\.? {name}|{name}(?: [A-Z]|s\b|' )", existing_text)
        if name not in retained_names and not is_in_longer_name:
            used_text = existing_text + " ".join(replacements.values())
            replacements[name] = sample_person(used_text, rng, person.pronoun).name
    return _replace_words(seed_text, replacements)


def _replace_words(seed_text: SeedText, replacements: dict[str, str]) -> SeedText:
    """Apply `replacements` to the statement and the solution, and correct a preceding "a" or "an"."""

    def replace_match(match: re.Match[str]) -> str:
        article, word = match[1] or "", match[2]
        if word not in replacements:
            return match[0]
        new_word = replacements[word]
        return (article and article[0] + ("n " if new_word[0] in "aeiou" else " ")) + new_word

    return replace(
        seed_text,
        statement=_WORD_WITH_ARTICLE.sub(replace_match, seed_text.statement),
        solution=_WORD_WITH_ARTICLE.sub(replace_match, seed_text.solution),
    )
