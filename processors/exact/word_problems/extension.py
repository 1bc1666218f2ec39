"""Extends a seed's text with a template sequence that starts from its answer."""

import random
import re

from .ambiguity import is_past_tense
from .entities import find_people
from .lexicon import Person, conjugate_verb, find_pronouns, sample_person
from .questions import TIME_UNITS, Question
from .seed_text import SeedText
from .step_templates import Role, find_templates
from .template_sequences import (
    WORDING_SEED_BITS,
    TemplateSequence,
    TemplateStep,
    assign_operands,
    get_direct_question,
    instantiate_templates,
)
from .topics import SINGULAR_BY_PLURAL, Topic, create_topic

# Verbs and complements that remain meaningful with a new person as the subject.
_REUSABLE_VERB = re.compile(
    r"have|pay|spend|earn|save|make|buy|sell|read|write|eat|drink|walk|run|drive|collect|bake|pick|score|catch|plant|use"
    r"|work|swim|travel|find|win|raise|receive|harvest|watch|complete|solve|paint|wash|bring|cover|grow|need|get|order"
    r"|pack|prepare|owe|lose|deliver|lift|carry|burn|ride|bike|hike|jog|cook|purchase|gather|donate"
)
_REUSABLE_COMPLEMENT = re.compile(r"|left|today|(?:in |per |each |every |)(?:an? |one |\d+ |)(?:day|week|month|year)s?")
_IN_TOTAL = re.compile(r"\b(?:in total|in all|altogether|all together|total|overall)\b")
_ONE_PERSON = re.compile(r"he|she|(?:M\w+\. )?[A-Z][a-z]+")
_PEOPLE = re.compile(rf"they|(?:{_ONE_PERSON.pattern})(?: and [A-Z][a-z]+)?")
_OPPOSITE_PRONOUNS = {"he": "she", "she": "he"}


def create_extension(seed_text: SeedText, rng: random.Random) -> TemplateSequence | None:
    """Return a sequence that applies one operation to the answer of `seed_text`, or None if none is safe.

    Either the owner of that amount gains or loses some, or a new person's amount is compared with it.
    """
    trace, question = seed_text.trace, seed_text.question
    if not trace or not question or not seed_text.is_reusable or not isinstance(trace.answer, int):
        return None
    topic, pronouns = _infer_topic(question, rng), find_pronouns(question.indirect_form)
    if topic is None or len(pronouns) > 1:
        return None
    tense = (question.clause.tense if "copied" in topic.tags else None) or "present"
    if tense != "past" and is_past_tense(question.body):
        return None
    owner = _find_owner(question, topic)
    # A new person with the opposite pronoun cannot be mistaken for the "he" or "she" of the question.
    new_person = sample_person(seed_text.statement, rng, _OPPOSITE_PRONOUNS[pronouns[0]] if pronouns else None)
    role = Role.CHANGE if owner else Role.EXTENSION
    templates = [template for template in find_templates(topic.tags, role) if template.operation_count == 1]
    if owner:
        # "Half of her pens" could refer to her initial amount.
        templates = [template for template in templates if not template.is_spelled_out]
    elif format_seed_reference(question, topic) == question.noun_phrase:
        return None  # "$9 less than the amount the shop made" is unnatural
    [question_step] = instantiate_templates(
        [get_direct_question(topic)], f"{seed_text.statement} {new_person.name}", rng
    )
    for template in rng.sample(templates, min(4, len(templates))):
        step = TemplateStep(template.name, new_person, rng.getrandbits(WORDING_SEED_BITS))
        unassigned_sequence = TemplateSequence(topic, owner or new_person, (step, question_step), tense)
        if sequence := assign_operands(unassigned_sequence, max(6, trace.answer // 2), rng, trace.answer):
            return sequence
    return None


def format_seed_reference(question: Question, topic: Topic) -> str:
    """Return the words with which an extension template refers to the answer of `question`, such as "Tom does"."""
    clause = question.clause
    if "age" in topic.tags:
        return clause.subject
    repeats_predicate = "copied" in topic.tags and clause.complement == topic.activity
    if repeats_predicate and clause.tense and _ONE_PERSON.fullmatch(clause.subject):
        return f"{clause.subject} {conjugate_verb('does', clause.tense).removesuffix(' do')}"
    return clause.text if clause.answer_template and _PEOPLE.fullmatch(clause.subject) else question.noun_phrase


def _infer_topic(question: Question, rng: random.Random) -> Topic | None:
    """Return a known topic for the answer of `question`, or else one that copies the question's noun and verb."""
    noun, clause = question.noun, question.clause
    if clause.verb == "be":
        is_current_age = noun == "years" and re.fullmatch(r"[A-Z][a-z]+ is(?: now| today)?", clause.text)
        return create_topic("years", rng) if is_current_age else None
    if not question.noun_phrase or " and " in noun or "change" in clause.text:
        return None
    known_topic = create_topic(noun, rng) if noun in SINGULAR_BY_PLURAL else None
    known_tags = known_topic.tags if known_topic else ()
    has_person_subject = clause.tense and _PEOPLE.fullmatch(clause.subject)
    is_possession = has_person_subject and "held" in known_tags
    if is_possession and clause.verb == "have":
        return known_topic
    verb_accepts_noun = not re.match(TIME_UNITS, noun) or clause.verb in ("work", "walk", "run", "drive")
    if (
        has_person_subject
        and _REUSABLE_VERB.fullmatch(clause.verb)
        and verb_accepts_noun
        and "people" not in known_tags
    ):
        complement = _IN_TOTAL.sub("", clause.complement).strip()
        activity = complement if _REUSABLE_COMPLEMENT.fullmatch(complement) else ""
        return Topic(noun, noun, ("rival", "copied"), clause.verb, activity)
    return known_topic if noun == "dollars" or is_possession else None


def _find_owner(question: Question, topic: Topic) -> Person | None:
    """Return the person who currently has the amount that `question` asks for, or None."""
    clause, people = question.clause, find_people(question.body)
    is_current = (
        clause.verb == "have" and clause.tense == "present" and clause.complement in ("left", "now", "remaining")
    )
    if not is_current or "held" not in topic.tags:
        return None
    for person in people:
        is_antecedent = len(people) == 1 and question.body.startswith(f"{person.name} ")
        if clause.subject == person.name or (is_antecedent and clause.subject == person.pronoun):
            return person
    return None
