"""Converts the clause that follows "How many apples" in a question to declarative word order."""

import re
from typing import NamedTuple

from .lexicon import PAST_BY_VERB, Tense, to_third_person

PREPOSITION = r"in|on|at|for|from|to|after|before|by|per|during|over|across|with|between|inside|into|within"
AUXILIARY = r"do|does|did|will|would|can|could|should|must|is|are|was|were|has|have|had"

_NAME = r"(?:(?:Mrs?|Ms|Dr)\. )?[A-Z][a-z]+"
_SIMPLE_SUBJECT = re.compile(rf"(he|she|they|it|{_NAME}(?: and {_NAME})?) (?!and\b|[A-Z])(.+)")
_SUBJECT_START = re.compile(r"[A-Z\d]|(?:he|she|they|it|the|an?|his|her|their|each|every|all|both|th[eo]se|this)\b")
_DETERMINER = re.compile(
    rf"the|an?|his|her|their|its|each|every|all|of|this|that|th[eo]se|and|\w+'s?|\d+|{PREPOSITION}"
)
_ADVERB = re.compile(r"(still|now|currently|initially|originally|both|each|finally|actually|all) (.+)")
_VERB_WITH_INFINITIVE = re.compile(r"(?:need|have|want|plan|manage|be able|able|going|get|expect) to (\w+)")
_AFTER_OBJECT = re.compile(
    rf"$|(?:{PREPOSITION}|left|now|remaining|altogether|together|total|combined|each|every|an?|today|this|that|than"
    r"|yesterday|last|next|\w+ing|daily|weekly|monthly|overall|all together|originally|initially)\b"
)
_STRANDED_PREPOSITION = re.compile(rf"\b(?:{PREPOSITION}|of)(?: (?:{PREPOSITION})\b|$)")
_TENSE_BY_AUXILIARY: dict[str, Tense] = {"do": "present", "does": "present", "did": "past", "will": "future"}


class Clause(NamedTuple):
    """A declarative clause. The examples are for the question "How many pages did Tom read today?"."""

    text: str  # "Tom read today"
    answer_template: str = ""  # "Tom read {} today"; empty if the position of the amount is uncertain
    subject: str = ""  # "Tom"; empty if the amount is the subject
    verb: str = ""  # "read"
    complement: str = ""  # "today"
    tense: Tense | None = None  # set only for a simple verb, which can be reused with another subject


def parse_clause(text: str) -> Clause | None:
    """Parse `text`, which is in question word order. Return None if its subject and verb cannot be identified."""
    auxiliary, _, remainder = text.partition(" ")
    if re.fullmatch("is|are|was|were", auxiliary) and re.match(r"there\b", remainder):
        complement = remainder.removeprefix("there")
        return Clause(f"there {auxiliary}{complement}", f"there {auxiliary} {{}}{complement}", "there")
    if not re.fullmatch(AUXILIARY, auxiliary) or not _SUBJECT_START.match(remainder):
        # The amount is the subject, as in "How many pens are red?", unless the clause has an unrecognized subject.
        has_do_support = auxiliary in ("do", "does", "did") and not remainder.startswith("not ")
        later_words = remainder.removeprefix("not ").removeprefix("have ")
        has_later_inversion = re.search(rf"\b(?:{AUXILIARY}|there)\b", later_words)
        return None if has_do_support or has_later_inversion else Clause(text, f"{{}} {text}")
    subject_and_predicate = _split_subject(auxiliary, remainder)
    return subject_and_predicate and _build_clause(auxiliary, *subject_and_predicate)


def _split_subject(auxiliary: str, text: str) -> tuple[str, str] | None:
    """Split `text`, which follows `auxiliary`, into its subject and its predicate."""
    if match := _SIMPLE_SUBJECT.fullmatch(text):
        return match[1], match[2]
    if re.fullmatch("is|are|was|were|has|have|had", auxiliary):
        return None
    words = text.split()
    verb_indexes = [
        index for index in range(1, len(words)) if words[index] in PAST_BY_VERB or words[index] in ("be", "still")
    ]
    verb_index = next(
        (index for index in verb_indexes if words[index - 1] == "each" or not _DETERMINER.fullmatch(words[index - 1])),
        0,
    )
    is_ambiguous = verb_index + 1 in verb_indexes and words[verb_index] != "still"
    if is_ambiguous or not 0 < verb_index <= 7:
        return None
    return " ".join(words[:verb_index]), " ".join(words[verb_index:])


def _build_clause(auxiliary: str, subject: str, predicate: str) -> Clause | None:
    adverb_match = _ADVERB.fullmatch(predicate)
    adverb, predicate = (f"{adverb_match[1]} ", adverb_match[2]) if adverb_match else ("", predicate)
    verb, _, complement = predicate.partition(" ")
    if not _can_follow_auxiliary(verb, auxiliary):
        return None
    inflections = {"do": verb, "does": to_third_person(verb), "did": PAST_BY_VERB.get(verb, "")}
    verb_phrase = adverb + inflections[auxiliary] if auxiliary in inflections else f"{auxiliary} {adverb}{verb}"
    text = f"{subject} {verb_phrase} {complement}".strip()
    tense = None if adverb else _TENSE_BY_AUXILIARY.get(auxiliary)

    infinitive = _VERB_WITH_INFINITIVE.match(predicate)
    if infinitive and not _is_amount_before_infinitive(verb, predicate[infinitive.end() :]):
        verb_phrase += infinitive[0][len(verb) :]
        verb, complement, tense = infinitive[1], predicate[infinitive.end() + 1 :], None
    elif verb == "have" and auxiliary in ("will", "would") and _is_past_participle(complement.partition(" ")[0]):
        verb, _, complement = complement.partition(" ")
        verb_phrase, tense = f"{verb_phrase} {verb}", None
    if verb in ("take", "cost") and (
        indirect_object := re.match(rf"(?:him|her|them|{_NAME})(?: (?=to )|$)", complement)
    ):
        verb_phrase, complement = f"{verb_phrase} {indirect_object[0].strip()}", complement[indirect_object.end() :]

    is_transitive = verb not in ("be", "been", "able", "left", "end") and not complement.startswith("to be")
    if is_transitive and _AFTER_OBJECT.match(complement) and not _STRANDED_PREPOSITION.search(complement):
        return Clause(text, f"{subject} {verb_phrase} {{}} {complement}".strip(), subject, verb, complement, tense)
    return Clause(text, "", subject, verb, complement)


def _can_follow_auxiliary(verb: str, auxiliary: str) -> bool:
    if auxiliary in ("is", "are", "was", "were"):
        return bool(re.fullmatch(r"\w+ing|able|left|paid|charged", verb))
    if auxiliary in ("has", "have", "had"):
        return verb.endswith(("ed", "en")) or verb in PAST_BY_VERB.values()
    return verb in PAST_BY_VERB or (verb == "be" and not auxiliary.startswith("d"))


def _is_past_participle(word: str) -> bool:
    return word != "left" and word in PAST_BY_VERB.values()  # in "will have left", "left" means "remaining"


def _is_amount_before_infinitive(verb: str, following_text: str) -> bool:
    """Return True for "need [amount] to fill the tank", and False for "need to buy [amount]"."""
    return verb == "need" and not _AFTER_OBJECT.match(following_text.strip())
