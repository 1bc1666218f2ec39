"""Graph transformations that several rewrite agents use."""

import random
import re
from collections.abc import Iterator

from msgspec.structs import replace

from .arithmetic import Expression, evaluate_tree, get_leaves
from .entities import find_people, find_topics
from .graph import WordProblemGraph
from .lexicon import Person, sample_person
from .rendering import find_hideable_leaves
from .seed_text import find_replaceable_givens
from .template_matching import match_templates
from .template_sequences import WORDING_SEED_BITS, TemplateSequence, assign_operands, clear_operands
from .topics import Topic, sample_topic_with_tag

# Slots such as {N} and {Nmore}, and {n} followed by a space, can be filled with a variable instead of a number.
_VARIABLE_COMPATIBLE_SLOT = re.compile(r"\{N\w*\}|\{n\} ")


def get_operand_scale(graph: WordProblemGraph) -> int:
    """Return the largest operand of `graph`, and at least 6."""
    return max(6, *(int(leaf.value) for leaf in get_leaves(graph.tree)))


def get_people_and_topics(graph: WordProblemGraph, rng: random.Random) -> tuple[list[Person], list[Topic]]:
    """Return the people of `graph`, or a random person if it names none, and its known topics."""
    if graph.seed_text:
        people, topics = find_people(graph.seed_text.statement), find_topics(graph.seed_text.statement, rng)
        return people or [sample_person("", rng)], topics
    assert graph.sequence
    other_people = [step.other_person for step in graph.sequence.steps if "{B}" in step.template.statement]
    return [graph.sequence.main_person, *other_people], [graph.sequence.topic]


def sample_generic_topic(rng: random.Random) -> Topic:
    """Return a topic such as marbles or stickers, to which many templates apply."""
    return sample_topic_with_tag("keepsake", rng)


def sample_fallback_topics(graph: WordProblemGraph, rng: random.Random) -> list[Topic]:
    """Return fallback topics for a generated problem that contains seed text, so that it can still have children."""
    return [sample_generic_topic(rng) for _ in range(3)] if graph.seed_text and not graph.is_seed else []


def generate_matching_graphs(
    tree: Expression, topic: Topic, people: list[Person], scales: tuple[int | None, ...], rng: random.Random
) -> Iterator[WordProblemGraph]:
    """Yield a graph for each of `scales` for which `match_templates` succeeds. None keeps the numbers of `tree`."""
    for scale in scales:
        if sequence := match_templates(tree, topic, people, scale, rng):
            yield WordProblemGraph(sequence=sequence)


def resample_sequence(sequence: TemplateSequence, scale: int, rng: random.Random) -> Iterator[TemplateSequence]:
    """Yield up to three copies of `sequence` with new operands, and new wording so that sibling problems differ."""
    steps = tuple(replace(step, wording_seed=rng.getrandbits(WORDING_SEED_BITS)) for step in sequence.steps)
    unassigned_sequence = clear_operands(replace(sequence, steps=steps, tense=rng.choice(("present", "past"))))
    for _ in range(3):
        if new_sequence := assign_operands(unassigned_sequence, scale, rng):
            yield new_sequence


def resample_extension(graph: WordProblemGraph, rng: random.Random) -> WordProblemGraph | None:
    """Return `graph`, whose seed text has changed, with operands in its sequence that are valid for the new answer."""
    if graph.sequence is None:
        return graph
    amount = graph.initial_amount
    sequence = assign_operands(clear_operands(graph.sequence), max(6, int(amount) // 2), rng, amount)
    return replace(graph, sequence=sequence) if sequence else None


def list_hideable_leaves(graph: WordProblemGraph) -> list[str]:
    """Return the names of the leaves of `graph` that can be the unknown of an inverse problem."""
    if graph.seed_text is None:
        return find_hideable_leaves(graph.sequence) if graph.sequence else []
    templates = graph.sequence.templates if graph.sequence else []
    extension_leaves = [
        f"{index}n" for index, template in enumerate(templates) if _VARIABLE_COMPATIBLE_SLOT.search(template.statement)
    ]
    return [*find_replaceable_givens(graph.seed_text), *extension_leaves]


def create_inverse_graphs(graph: WordProblemGraph, rng: random.Random) -> list[WordProblemGraph]:
    """Return an inverse graph for each hideable leaf, in random order.

    Skip `graph.hidden_leaf`, and any leaf that equals the result, because the statement would reveal its value.
    """
    tree, leaf_names = graph.tree, list_hideable_leaves(graph)
    result = evaluate_tree(tree)
    allowed_names = {leaf.name for leaf in get_leaves(tree) if leaf.value != result} - {graph.hidden_leaf}
    shuffled_names = rng.sample(leaf_names, len(leaf_names))
    return [replace(graph, hidden_leaf=name) for name in shuffled_names if name in allowed_names]
