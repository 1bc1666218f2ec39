"""The four rewrite agents. Each lazily yields candidate graphs, best first, with the name of the strategy.

A child reuses its seed's text where the edit is known to be safe. Otherwise it is a template sequence with the seed's
people, topic and operations.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from ....schemas.problem import Strategy
from .arithmetic import Expression, Number, count_operations, evaluate_tree, get_leaves
from .entity_substitution import substitute_nouns, substitute_people
from .extension import create_extension
from .graph import WordProblemGraph
from .lexicon import Person, sample_person
from .step_templates import Role, find_templates
from .template_matching import extract_subchains, linearize_tree
from .template_sequences import assign_operands, has_repetition, instantiate_templates
from .topics import Topic, sample_topic, sample_topic_with_tag, sample_variant, sample_variant_topic
from .transformations import (
    create_inverse_graphs,
    generate_matching_graphs,
    get_operand_scale,
    get_people_and_topics,
    list_hideable_leaves,
    resample_extension,
    resample_sequence,
    sample_fallback_topics,
    sample_generic_topic,
)
from .value_substitution import substitute_values

Candidates = Iterator[tuple[WordProblemGraph, str]]
Rewrite = Callable[[WordProblemGraph, random.Random, float | None], Candidates]

MAX_SEQUENCE_STEPS = 24
MAX_LINEARIZED_STEPS = 6
MAX_ONE_STEP_VALUE = 60
_LINEARIZED_SCALE = 30
# Without topic variants, nearly all one-step problems would be about what a person has or does.
_VARIANT_PROBABILITY = 0.6


def reduce_graph(graph: WordProblemGraph, rng: random.Random, target_difficulty: float | None) -> Candidates:
    """Yield easier graphs.

    If `target_difficulty` is None, at most three rewrites reach a one-step problem with small numbers.
    """
    seed_text, sequence, step_count = graph.seed_text, graph.sequence, graph.count_steps()
    is_target_near = target_difficulty is not None and target_difficulty > graph.estimate_difficulty() - 0.15
    if seed_text and not sequence and not seed_text.has_new_values:
        shrinks_values = is_target_near or (target_difficulty is None and rng.random() < 0.5)
        if shrinks_values and (new_text := substitute_values(seed_text, rng, only_smaller=True)):
            yield WordProblemGraph(new_text), "smaller_numbers"
    if sequence and is_target_near and len(sequence.steps) > 2:
        shorter_sequence = replace(sequence, steps=(*sequence.steps[:-2], sequence.steps[-1]))
        shorter_sequence = assign_operands(shorter_sequence, get_operand_scale(graph), rng, graph.initial_amount)
        if shorter_sequence and not has_repetition(shorter_sequence.templates):
            yield WordProblemGraph(seed_text, shorter_sequence), "fewer_steps"
    if sequence and not seed_text and step_count == 1:
        for scale in (min(20, get_operand_scale(graph) // 2), 6, 4, 3):
            for new_sequence in resample_sequence(sequence, scale, rng):
                yield WordProblemGraph(sequence=new_sequence), "smaller_numbers"

    if target_difficulty:
        max_length = min(step_count - 1, round(target_difficulty * 10))
    else:
        max_length = 1 if step_count <= 3 else rng.choice((1, 2, 2))
    for length in range(min(8, max(1, max_length)), 0, -1):
        if length > 1:
            scale = 10 * length
        else:
            scale = rng.choice((9, 12, 20)) if step_count > 1 else min(20, get_operand_scale(graph) // 2 + 1)
        for subproblem in _generate_subproblems(graph, length, scale, rng):
            yield subproblem, "fewer_steps" if step_count > 1 else "smaller_numbers"


def _generate_subproblems(
    graph: WordProblemGraph, length: int, scale: int, rng: random.Random
) -> Iterator[WordProblemGraph]:
    """Yield graphs for `length` consecutive operations of `graph`, with its numbers if they are at most `scale`."""
    people, topics = get_people_and_topics(graph, rng)
    chains = extract_subchains(graph.tree, length)
    if length == 1 and topics and rng.random() < _VARIANT_PROBABILITY:
        topics = [sample_variant(topics[0], rng), *topics]
    for topic in topics * 2 + sample_fallback_topics(graph, rng):
        for chain in rng.sample(chains, min(3, len(chains))):
            scales = (None, scale) if all(leaf.value <= scale for leaf in get_leaves(chain)) else (scale,)
            for child in generate_matching_graphs(chain, topic, people, scales, rng):
                if length > 1 or max(get_operand_scale(child), evaluate_tree(child.tree)) <= MAX_ONE_STEP_VALUE:
                    yield child


def increase_graph(graph: WordProblemGraph, rng: random.Random, target_difficulty: float | None) -> Candidates:
    """Yield harder graphs, usually with one more operation.

    If `target_difficulty` is far above the difficulty of `graph`, add up to two. If it is close, enlarge the numbers.
    """
    seed_text, sequence, tree = graph.seed_text, graph.sequence, graph.tree
    difficulty_gap = 0.1 if target_difficulty is None else target_difficulty - graph.estimate_difficulty()
    if seed_text and not sequence and (extension := create_extension(seed_text, rng)):
        yield replace(graph, sequence=extension), "extra_step"
    if sequence and not seed_text and difficulty_gap < 0.04:
        for new_sequence in resample_sequence(sequence, get_operand_scale(graph) * 3, rng):
            yield replace(graph, sequence=new_sequence), "larger_numbers"
    if sequence:
        yield from _add_step(graph, 2 if difficulty_gap > 0.17 else 1, rng)

    people, topics = get_people_and_topics(graph, rng)
    if sequence:  # `_add_step` has already tried every template for the sequence's own topic
        topics = [sample_generic_topic(rng)] * 3
    if not graph.missing_step_count:
        yield from _match_and_add_step(tree, topics, people, (None, get_operand_scale(graph)), rng)
    if sequence or graph.count_steps() <= MAX_LINEARIZED_STEPS:
        chain = linearize_tree(tree, graph.missing_step_count)
        yield from _match_and_add_step(chain, topics, people, (_LINEARIZED_SCALE,), rng)
    fallback_topics = sample_fallback_topics(graph, rng)
    yield from _match_and_add_step(linearize_tree(tree), fallback_topics, people, (_LINEARIZED_SCALE,), rng)


def _match_and_add_step(
    tree: Expression, topics: list[Topic], people: list[Person], scales: tuple[int | None, ...], rng: random.Random
) -> Candidates:
    for topic in topics:
        for graph in generate_matching_graphs(tree, topic, people, scales, rng):
            yield from _add_step(graph, 1, rng)


def _add_step(graph: WordProblemGraph, max_operation_count: int, rng: random.Random) -> Candidates:
    """Yield `graph` with a new step before its question, or with a calculation added to its direct question."""
    sequence = graph.sequence
    if sequence is None or len(sequence.steps) >= MAX_SEQUENCE_STEPS:
        return
    *steps, question_step = sequence.steps
    roles = (Role.CHANGE, Role.COMPARISON) + (() if question_step.template.operation_count else (Role.QUESTION,))
    templates = [
        template
        for template in find_templates(sequence.topic.tags, *roles)
        if 1 <= template.operation_count <= max_operation_count
    ]
    existing_text = f"{sequence.person_names} {graph.seed_text.statement if graph.seed_text else ''}"
    amount = evaluate_tree(replace(graph, sequence=replace(sequence, steps=tuple(steps))).tree)
    scale = min(get_operand_scale(graph), max(6, int(amount)))
    for template in sorted(templates, key=lambda template: rng.expovariate(template.weight)):
        [step] = instantiate_templates([template], existing_text, rng)
        final_steps = (step,) if template.role is Role.QUESTION else (step, question_step)
        longer_sequence = replace(sequence, steps=(*steps, *final_steps))
        if has_repetition(longer_sequence.templates):
            continue
        if new_sequence := assign_operands(longer_sequence, scale, rng, graph.initial_amount):
            child = replace(graph, sequence=new_sequence)
            comparison_count = sum(step.template.role is Role.COMPARISON for step in new_sequence.steps)
            if not graph.hidden_leaf or graph.hidden_leaf in list_hideable_leaves(child):
                yield child, Strategy.STATE_EXPLOSION if comparison_count > 2 else "extra_step"


def reverse_graph(graph: WordProblemGraph, rng: random.Random, target_difficulty: float | None) -> Candidates:
    """Yield graphs that hide another given. A one-step inverse problem becomes a forward one, with new numbers."""
    seed_text, sequence, tree = graph.seed_text, graph.sequence, graph.tree
    if graph.hidden_leaf and sequence and not seed_text and count_operations(tree) == 1:
        for new_sequence in resample_sequence(sequence, get_operand_scale(graph), rng):
            yield WordProblemGraph(sequence=new_sequence), "forward"
    yield from ((inverse_graph, Strategy.INVERSE) for inverse_graph in create_inverse_graphs(graph, rng))

    people, topics = get_people_and_topics(graph, rng)
    topics = topics or [sample_generic_topic(rng)]
    parent_counts = _count_stated_values(graph)
    for topic in topics * 3 if not graph.missing_step_count and parent_counts else ():
        for forward_graph in generate_matching_graphs(tree, topic, people, (None,), rng):
            # If the sequence states a given more often than the parent does, the other occurrence reveals the answer.
            counts = _count_stated_values(forward_graph)
            safe_leaves = {
                leaf.name for leaf in get_leaves(forward_graph.tree) if counts[leaf.value] <= parent_counts[leaf.value]
            }
            for inverse_graph in create_inverse_graphs(forward_graph, rng):
                if inverse_graph.hidden_leaf in safe_leaves:
                    yield inverse_graph, Strategy.INVERSE

    new_text = substitute_values(seed_text, rng) if graph.hidden_leaf and seed_text else None
    if new_text and (forward_graph := resample_extension(WordProblemGraph(new_text, sequence), rng)):
        yield forward_graph, "forward"
    for topic in () if graph.is_seed else topics * 3 + sample_fallback_topics(graph, rng):
        for candidate_tree in (tree, linearize_tree(tree)):
            for forward_graph in generate_matching_graphs(
                candidate_tree, topic, people, (get_operand_scale(graph),), rng
            ):
                yield from (
                    (inverse_graph, Strategy.INVERSE) for inverse_graph in create_inverse_graphs(forward_graph, rng)
                )


def _count_stated_values(graph: WordProblemGraph) -> Counter[Number]:
    """Count the visible givens of `graph` by value."""
    return Counter(leaf.value for leaf in set(get_leaves(graph.tree)) if leaf.name and leaf.name != graph.hidden_leaf)


def diversify_graph(graph: WordProblemGraph, rng: random.Random, target_difficulty: float | None) -> Candidates:
    """Yield graphs with the same computation, and with new values, people and topics."""
    seed_text, sequence, tree, scale = graph.seed_text, graph.sequence, graph.tree, get_operand_scale(graph)
    new_text = seed_text and substitute_values(seed_text, rng)
    if new_text and not sequence and (text_with_new_nouns := substitute_nouns(new_text, rng)):
        yield replace(graph, seed_text=substitute_people(text_with_new_nouns, "", rng)), "new_things"

    prefers_variant = count_operations(tree) == 1 and rng.random() < _VARIANT_PROBABILITY
    if not graph.missing_step_count:
        for _ in range(8 if prefers_variant else 0):
            yield from _change_topic(graph, tree, sample_variant_topic(rng), scale, rng)
        for attempt in range(3 if seed_text else 12):
            topic = sample_topic(rng) if attempt % 3 < 2 else sample_topic_with_tag("count", rng)
            yield from _change_topic(graph, tree, topic, scale, rng)

    if seed_text and (new_text or sequence):
        renamed_text = substitute_people(new_text or seed_text, sequence.person_names if sequence else "", rng)
        if child := resample_extension(replace(graph, seed_text=renamed_text), rng):
            yield child, "new_values"
    elif sequence:
        for new_sequence in resample_sequence(sequence, scale, rng):
            yield replace(graph, sequence=new_sequence), "new_values"
    for topic in sample_fallback_topics(graph, rng):
        yield from _change_topic(graph, linearize_tree(tree), topic, _LINEARIZED_SCALE, rng)


def _change_topic(
    parent: WordProblemGraph, tree: Expression, topic: Topic, scale: int, rng: random.Random
) -> Candidates:
    """Yield graphs for `tree` about `topic` and a new person. They are inverse problems if `parent` is one."""
    for forward_graph in generate_matching_graphs(tree, topic, [sample_person("", rng)], (scale,), rng):
        for child in create_inverse_graphs(forward_graph, rng) if parent.hidden_leaf else [forward_graph]:
            yield child, "new_setting"
