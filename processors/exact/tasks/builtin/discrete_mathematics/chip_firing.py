"""The number of moves, or of move sequences, in a chip-firing process, by its abelian property."""

from random import Random

from ......schemas.problem import Subject
from ...formatting import format_list, format_sum, format_tuple, resolve_choices
from ...mathematics.graphs import build_adjacency, format_edges, sample_connected_graph
from ...mathematics.state_tables import (
    compute_state_budget,
    count_lattice_walks,
    explain_layers,
    is_near_budget,
    is_too_long,
)
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    counts_sequences = complexity >= 12
    vertex_count = 5 + complexity // 25 if counts_sequences else 2 + (complexity + 1) // 2
    edges = sample_connected_graph(vertex_count, min(complexity * 2 // 3, vertex_count), rng, vertex_count)
    adjacency = build_adjacency(edges)
    discarders = sorted(rng.sample(list(adjacency), max(2, vertex_count * 2 // 3)))
    thresholds = {vertex: len(neighbors) + (vertex in discarders) for vertex, neighbors in adjacency.items()}
    chip = rng.choice(("chip", "coin", "token"))
    steps = [f"A move costs the players ${format_tuple(thresholds.values())}$ {chip}s, respectively."]
    if counts_sequences:
        initial_chips = [rng.randint(threshold // 2, threshold + 1) for threshold in thresholds.values()]
        answer = _count_sequences(adjacency, thresholds, initial_chips, complexity, rng, steps)
        question = "the number of different sequences of moves from the start to the end"
    else:
        initial_chips = [rng.randint(0, 4 + 2 * complexity) for _ in adjacency]
        answer = _count_moves(adjacency, thresholds, initial_chips, 4 + 3 * complexity // 2, steps)
        question = "the [[greatest|largest]] possible total number of moves"
    if not answer or is_too_long(steps):
        return None
    statement = (
        f"Players 1 to {vertex_count} hold {format_list(initial_chips)} {chip}s, respectively. The only "
        f"friendship{'s are' if len(edges) > 1 else ' is'} {format_edges(edges)}. In a move, one player gives one "
        f"{chip} to each of their friends. Players {format_list(discarders)} must also discard one {chip} in each "
        f"of their own moves. A player may move only with enough {chip}s for the whole move. Moves are made until "
        f"none is possible. [[Find|Determine]] {question}."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=answer,
        steps=steps,
        parameters={"edges": edges, "taxed": discarders, "chips": initial_chips, "counts_sequences": counts_sequences},
    )


def _count_moves(
    adjacency: dict[int, list[int]],
    thresholds: dict[int, int],
    initial_chips: list[int],
    max_round_count: int,
    steps: list[str],
) -> int | None:
    """Return the number of moves until the process stops, or None if it takes over `max_round_count` rounds."""
    steps.append(
        "A move never prevents another player's move, and two moves have the same effect in either order. So the "
        "total does not depend on the order, and in each round we may let the players, in numerical order, move as "
        "often as they can."
    )
    chips, round_totals = dict(enumerate(initial_chips, 1)), []
    while any(chips[vertex] >= threshold for vertex, threshold in thresholds.items()):
        move_counts = []
        for vertex, neighbors in adjacency.items():
            move_count, chips[vertex] = divmod(chips[vertex], thresholds[vertex])
            move_counts.append(move_count)
            for neighbor in neighbors:
                chips[neighbor] += move_count
        round_totals.append(sum(move_counts))
        steps.append(
            f"In round {len(round_totals)} they make ${format_tuple(move_counts)}$ moves, which leaves "
            f"${format_tuple(chips.values())}$."
        )
    steps.append(f"Nobody can move now, and the number of moves is ${format_sum(round_totals)}$.")
    return sum(round_totals) if len(round_totals) <= max_round_count else None


def _count_sequences(
    adjacency: dict[int, list[int]],
    thresholds: dict[int, int],
    chips: list[int],
    complexity: int,
    rng: Random,
    steps: list[str],
) -> int | None:
    """Add to `chips` until the state count is near the budget of `complexity`, and return the number of sequences."""

    def can_move(move_counts: tuple[int, ...], index: int) -> bool:
        received = sum(move_counts[neighbor - 1] for neighbor in adjacency[index + 1])
        return chips[index] + received >= thresholds[index + 1] * (move_counts[index] + 1)

    max_state_count = 2 * compute_state_budget(complexity)
    while (layers := count_lattice_walks(len(chips), can_move, max_state_count)) is not None:
        if is_near_budget(sum(map(len, layers)), complexity):
            steps += [
                "The holdings depend only on how often each player has moved: the initial amount, plus the friends' "
                "moves, minus the cost of the player's own. For each vector of move counts, add the numbers of "
                "sequences over the vectors from which one legal move reaches it.",
                *explain_layers(layers, "move"),
                "Nobody can move now, and every sequence ends at this vector.",
            ]
            return layers[-1].total()
        chips[rng.randrange(len(chips))] += 1 + complexity // 50
    return None


TASK = Task(
    name="chip_firing",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("chip_firing", "invariants"),
    levels=(0.3, 3.8),
    generate=generate_instance,
    related=("token_exchanges", "cellular_automaton"),
)
