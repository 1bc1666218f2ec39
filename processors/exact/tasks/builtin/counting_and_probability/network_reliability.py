"""The probability that a network with failing links stays connected, by connectivity states."""

from collections import Counter
from fractions import Fraction
from math import prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_list,
    format_number,
    format_product,
    resolve_choices,
)
from ...mathematics.graphs import Edge, format_labeled_edges, sample_connected_graph
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import format_vector, is_too_long
from ...protocol import Instance, Task

type Partition = tuple[tuple[int, ...], ...]


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    vertex_count = 3 + size * 2 // 5
    cycle_rank = (size * 2 + 1) // 3 - size // 8 + max(0, min(complexity, 55 + complexity // 4) - 12) // 4
    edges = sample_connected_graph(vertex_count, cycle_rank, rng, min(3 + (complexity + 5) // 16, 7))
    denominators = [rng.randint(2, 6 if size < 4 else 3) for _ in edges]
    probabilities = [Fraction(rng.randint(1, denominator - 1), denominator) for denominator in denominators]
    node = rng.choice(("server", "town", "station"))
    if len(edges) < vertex_count:
        answer = prod(probabilities, start=Fraction(1))
        steps = [
            "The links form a tree, so every one of them must work.",
            f"By independence, the probability is ${format_product(probabilities)} = {format_number(answer)}$.",
        ]
    else:
        steps = [
            f"Decide the links of {node} 1, then the remaining links of {node} 2, and so on. Only the grouping of the "
            f"later {node}s into connected blocks matters. Discard an outcome if it cuts a finished {node} off from "
            "all later ones.",
            "To keep integers, give a link with probability $a/b$ the weight $a$ if it works and $b - a$ if it fails, "
            "and divide at the end. Each grouping below shows only its blocks of size 2 or more, separated by slashes.",
        ]
        weight = _sum_connected_weights(vertex_count, dict(zip(edges, probabilities, strict=True)), steps)
        if is_too_long(steps):
            return None
        denominator = prod(probability.denominator for probability in probabilities)
        answer = Fraction(weight, denominator)
        steps.append(f"The denominators multiply to {denominator}, so the probability is ${format_number(answer)}$.")
    statement = (
        f"{node.title()}s 1 to {vertex_count} are joined by the two-way links "
        f"{format_labeled_edges(edges, probabilities)}. Each link [[works|survives a storm]] independently with the "
        f"probability in parentheses. [[Find|Compute]] the probability that every {node} can reach every other along "
        "working links, as a fraction in lowest terms."
    )
    parameters = {"vertex_count": vertex_count, "edges": edges, "probabilities": list(map(str, probabilities))}
    return Instance(statement=resolve_choices(statement, rng), answer=answer, steps=steps, parameters=parameters)


def _sum_connected_weights(vertex_count: int, probabilities: dict[Edge, Fraction], steps: list[str]) -> int:
    weights: Counter[Partition] = Counter({(): 1})
    for vertex in range(1, vertex_count):
        for edge, probability in probabilities.items():
            if edge[0] == vertex:
                previous, weights = weights, Counter()
                for partition, weight in previous.items():
                    weights[partition] += weight * (probability.denominator - probability.numerator)
                    weights[_merge_blocks(partition, edge)] += weight * probability.numerator
        previous, weights = weights, Counter()
        for partition, weight in previous.items():
            if partition and partition[0][0] == vertex:  # the smallest remaining vertex starts the first block
                weights[tuple(sorted(block for block in (partition[0][1:], *partition[1:]) if len(block) > 1))] += (
                    weight
                )
        entries = (
            f"{weight} for {'/'.join(format_vector(block) for block in partition) or 'no blocks'}"
            for partition, weight in sorted(weights.items())
        )
        steps.append(f"After number {vertex}: {format_list(entries)}.")
    return weights[()]


def _merge_blocks(partition: Partition, edge: Edge) -> Partition:
    untouched = [block for block in partition if edge[0] not in block and edge[1] not in block]
    merged = set(edge).union(*(block for block in partition if block not in untouched))
    return tuple(sorted([*untouched, tuple(sorted(merged))]))


TASK = Task(
    name="network_reliability",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("independent_events", "connectivity"),
    levels=(0.4, 4.6),
    generate=generate_instance,
)
