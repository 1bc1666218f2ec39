"""Every template applies to some topic, and renders both forward and with each operand hidden."""

import random
import re

import pytest

from funicular.processors.exact.word_problems.arithmetic import Leaf
from funicular.processors.exact.word_problems.lexicon import sample_person
from funicular.processors.exact.word_problems.rendering import render_sequence
from funicular.processors.exact.word_problems.step_templates import (
    TEMPLATE_DIRECTORY,
    TEMPLATE_FILES,
    TEMPLATES,
    Role,
    find_templates,
)
from funicular.processors.exact.word_problems.template_sequences import (
    TemplateSequence,
    assign_operands,
    get_direct_question,
    instantiate_templates,
)
from funicular.processors.exact.word_problems.topics import (
    SINGULAR_BY_PLURAL,
    create_topic,
    sample_variant_topic,
    to_payment_variant,
)


@pytest.fixture(scope="module")
def topics():
    rng = random.Random(0)
    base_topics = [create_topic(plural, rng) for plural in list(SINGULAR_BY_PLURAL) * 4]
    return [*base_topics, *map(to_payment_variant, base_topics), *(sample_variant_topic(rng) for _ in range(200))]


def create_sequence(template, topic, rng):
    steps = instantiate_templates([template, get_direct_question(topic)], "", rng)
    sequence = TemplateSequence(topic, sample_person("", rng), steps, rng.choice(("present", "past")))
    return assign_operands(sequence, 20, rng, initial_amount=rng.choice((24, 48)))


@pytest.mark.parametrize("role", Role)
def test_every_template_renders_without_leftover_markup(role, topics):
    rng = random.Random(0)
    for template in (template for template in TEMPLATES.values() if template.role is role):
        matching_topics = [topic for topic in topics if template in find_templates(topic.tags, role)]
        assert matching_topics, template.name
        sequences = list(filter(None, (create_sequence(template, rng.choice(matching_topics), rng) for _ in range(30))))
        assert sequences, template.name
        for sequence in sequences:
            for hidden_leaf in ["", *(f"0{operand}" for operand in template.inverse_wordings)]:
                parts = render_sequence(sequence, hidden_leaf, "x", Leaf(24))
                questions = [parts.question, parts.answer_sentence, parts.inverse_question]
                text = " ".join([*parts.sentences, *parts.solution_lines, *questions])
                assert not re.search(r"[{}<>|\[\]]", text), text
                assert bool(parts.inverse_question) == bool(hidden_leaf)


def test_every_template_file_is_loaded():
    assert {path.name for path in TEMPLATE_DIRECTORY.glob("*.toml")} == set(TEMPLATE_FILES)
