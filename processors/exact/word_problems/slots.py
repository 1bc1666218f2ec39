"""Computes the values of the `{slots}` in step templates."""

import random

from .arithmetic import Number, format_dollars, format_number
from .lexicon import Person, Tense, conjugate_verb, to_third_person
from .step_templates import Role
from .template_sequences import TemplateSequence
from .topics import Topic

_MULTIPLE_PHRASES: dict[Number | str, str] = {2: "twice", 3: "three times", 4: "four times", 5: "five times"}
_FRACTION_PHRASES = {2: "half", 3: "a third", 4: "a quarter", 5: "a fifth", 6: "a sixth"}
_CONNECTIVES = ("then ", "later, ", "after that, ", "next, ")
_POSSESSIVE_PRONOUNS = {"he": "his", "she": "her"}
_OBJECT_PRONOUNS = {"he": "him", "she": "her"}


def build_word_slots(
    sequence: TemplateSequence, index: int, owner: Person, tense: Tense, last_change_sign: str, rng: random.Random
) -> dict[str, str]:
    """Return the slots of step `index` other than its numbers.

    `owner` is the person whose amount is tracked. `last_change_sign` is "+" or "-" if that amount has been changed.
    """
    topic, step, templates = sequence.topic, sequence.steps[index], sequence.templates
    is_changed_state = bool(last_change_sign) and topic.is_state
    current_tense: Tense = "present" if last_change_sign else tense
    does_initial_amount_change = templates[1].role is Role.CHANGE or any(
        slot in templates[1].statement for slot in ("{then}", "{Then}")
    )
    initial_tense: Tense = "past" if does_initial_amount_change else tense
    follows_initial_amount = index == 1 and templates[0].role is Role.INITIAL_AMOUNT
    verb = conjugate_verb(to_third_person(topic.verb), tense)

    if is_changed_state:
        adverb = rng.choice((" now", " left" if last_change_sign == "-" and "held" in topic.tags else " now"))
    elif last_change_sign or (follows_initial_amount and templates[0].operation_count):
        adverb = rng.choice((" in all", " altogether", " in total"))
    else:
        adverb = ""
    connective = rng.choice(_CONNECTIVES[:2]) if follows_initial_amount else _CONNECTIVES[index % 4]
    allows_pronoun = follows_initial_amount and "crowd" not in topic.tags and "{N}" in templates[0].statement
    return _build_topic_slots(topic) | {
        "A": owner.name,
        "B": step.other_person.name,
        "he": owner.pronoun,
        "his": _POSSESSIVE_PRONOUNS[owner.pronoun],
        "him": _OBJECT_PRONOUNS[owner.pronoun],
        "then": connective,
        "Then": connective + (owner.pronoun if allows_pronoun and rng.random() < 0.7 else owner.name),
        "baseline": f"{owner.name} {verb}{' now' if is_changed_state else adverb}" if adverb else owner.name,
        "verbs": verb,
        "verb_plural": conjugate_verb(topic.verb, tense),
        "now": adverb,
        "afterward": " now" if is_changed_state else "",
        "at_first": " at first" if does_initial_amount_change else "",
        "does": conjugate_verb("does", current_tense),
        "has": conjugate_verb("has", current_tense),
        "are": conjugate_verb("are", current_tense),
        "did": conjugate_verb("does", initial_tense),
        "was": conjugate_verb("is", initial_tense),
        "were": conjugate_verb("are", initial_tense),
        "times": _MULTIPLE_PHRASES.get(step.n, ""),
        "part": _FRACTION_PHRASES.get(step.n, ""),
    }


def _build_topic_slots(topic: Topic) -> dict[str, str]:
    is_money, bare_noun = topic.plural == "dollars", _get_bare_noun(topic)
    is_countable = bare_noun == topic.plural
    return {
        "things": topic.plural,
        "thing": topic.singular,
        "bare_noun": bare_noun,
        "boxes": topic.container_plural,
        "box": topic.container_singular,
        "bins": topic.other_container_plural,
        "bin": topic.other_container_singular,
        "location": topic.location,
        "other_location": topic.other_location,
        "category": topic.category,
        "other_category": topic.other_category,
        "verb": topic.verb,
        "activity": f" {topic.activity}".rstrip(),
        "many": "much money" if is_money else f"many {topic.plural}",
        "many_more": "much more money" if is_money else f"many more {topic.plural}",
        "many_fewer": "much less money" if is_money else f"many fewer {topic.plural}",
        "many_bare": "many" if is_countable else "much",
        "fewer": "fewer" if is_countable else "less",
    }


def _get_bare_noun(topic: Topic) -> str:
    """Return the noun without its unit: "apples", but "money" for dollars and "flour" for pounds of flour."""
    if "stuff" in topic.tags:
        return topic.plural.partition(" of ")[2]
    return "money" if topic.plural == "dollars" else topic.plural


def build_number_slots(name: str, value: Number | str, topic: Topic) -> dict[str, str]:
    """Return the slots for one number. For the name `n`: `n` is "5", `N` is "5 apples", `n$` is "$5", and so on.

    `value` is a number, a variable such as "x", or an empty string for an unspecified amount ("some").
    """
    is_money, upper_name = topic.plural == "dollars", name.upper()
    if value == "":
        quantifier, bare_noun = "a certain number of" if "deed" in topic.tags else "some", _get_bare_noun(topic)
        return {name: "some", upper_name: f"{quantifier} {bare_noun}", f"{upper_name}more": f"some more {bare_noun}"}
    if isinstance(value, str):
        number, price = value, f"{value} dollars"
    else:
        number, price = format_number(value, use_commas=True), format_dollars(value)
    noun = topic.singular if value == 1 else topic.plural
    return {
        name: number,
        f"{name}$": price,
        f"{name}_times": _MULTIPLE_PHRASES.get(value, f"{number} times"),
        upper_name: price if is_money else f"{number} {noun}",
        f"{upper_name}more": f"{price} more" if is_money else f"{number} more {noun}",
        f"{upper_name}fewer": f"{price} less" if is_money else f"{number} fewer {noun}",
    }
