"""Orders that respect precedence constraints, by merging position distributions or counting over downsets."""

from itertools import product
from math import comb
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_tuple, resolve_choices
from ...mathematics.graphs import Edge, sample_tree
from ...mathematics.posets import sample_chain_poset
from ...mathematics.state_tables import explain_layers
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    noun = rng.choice(("talk", "task", "song", "exam"))
    if complexity < 12:
        item_count = 3 + complexity * 3 // 4 + rng.randint(0, 2 if complexity else 1)
        constraints, total, steps = _sample_tree_order(item_count, noun, bool(complexity), rng)
    else:
        item_count = rng.randint(11, 12) + complexity // 7
        if not (poset := sample_chain_poset(item_count, complexity, rng)):
            return None
        constraints, total = poset.list_constraints(), poset.layers[-1].total()
        steps = [
            poset.explain_chains(),
            "The number of orders of such a start is the sum over the starts with one item fewer.",
            *explain_layers(poset.layers, noun),
        ]
    statement = (
        f"{noun.title()}s 1 to {item_count} are to be [[scheduled|arranged]] one after another, with "
        f"{format_list(f'{first} before {second}' for first, second in constraints)}. Here “before” means anywhere "
        "earlier. [[How many orders are possible?|Find the number of possible orders.]]"
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=total,
        steps=steps,
        parameters={"item_count": item_count, "constraints": constraints},
    )


def _sample_tree_order(
    item_count: int, noun: str, has_merge_rule: bool, rng: Random
) -> tuple[list[Edge], int, list[str]]:
    """Return constraints that form a tree, their number of linear extensions, and its derivation."""
    tree = sample_tree(item_count, rng, 4)
    labels = [0, *rng.sample(range(1, item_count + 1), item_count)]
    steps = [
        f"The conditions form a tree, so join its parts one condition at a time. Each part has a root {noun} $v$. List "
        "the numbers of valid orders in which $v$ is 1st, 2nd, and so on. A part of size 1 has the list $(1)$."
    ]
    if has_merge_rule:
        steps.append(
            "To attach a part of size $b$ to the part of $v$, of size $a$, let $i$ items of its own part and $j$ of "
            r"the attached one precede $v$. They interleave in $\binom{i + j}{j}\binom{a - 1 - i + b - j}{b - j}$ "
            "ways. Multiply by entry $i + 1$ for $v$, and by the sum of the first $j$ entries of the attached list if "
            "its root must precede $v$, or of the other entries if not."
        )
    distributions = {vertex: [1] for vertex in range(1, item_count + 1)}
    constraints = []
    for parent, child in reversed(tree):
        is_child_first = rng.random() < 0.5
        constraints.append((labels[child], labels[parent]) if is_child_first else (labels[parent], labels[child]))
        distributions[parent] = _merge_distributions(distributions[parent], distributions[child], is_child_first)
        steps.append(
            f"Attaching {labels[child]} {'before' if is_child_first else 'after'} {labels[parent]} gives "
            f"${format_tuple(distributions[parent])}$ for {noun} {labels[parent]}."
        )
    total = sum(distributions[1])
    steps.append(f"The last list covers all {item_count} {noun}s, and its entries add up to {total}.")
    return sorted(constraints), total, steps


def _merge_distributions(parent: list[int], child: list[int], is_child_first: bool) -> list[int]:
    """Return the number of linear extensions of the joined tree for each index of the parent."""
    merged = [0] * (len(parent) + len(child))
    for (i, count), j in product(enumerate(parent), range(len(child) + 1)):
        interleavings = comb(i + j, j) * comb(len(merged) - 1 - i - j, len(child) - j)
        merged[i + j] += count * interleavings * sum(child[:j] if is_child_first else child[j:])
    return merged


TASK = Task(
    name="linear_extensions",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("partial_orders", "recursive_counting"),
    levels=(0.5, 4.4),
    generate=generate_instance,
    related=("skew_tableaux",),
)
