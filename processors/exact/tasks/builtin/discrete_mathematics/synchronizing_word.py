"""A short input that resets an automaton from every state: a construction by merging pairs or by beam search."""

from collections import defaultdict
from itertools import accumulate, combinations, product
from math import comb
from random import Random

from ......schemas.problem import Subject
from ...constructions import parse_integers
from ...formatting import format_list, format_set, format_tuple, resolve_choices
from ...mathematics.graphs import Edge
from ...mathematics.state_tables import format_table, format_vector, is_too_long
from ...protocol import Instance, Parameters, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    state_count = min(3 + (complexity * 4 + 4) // 5, 11 + complexity // 10)
    states = list(range(1, state_count + 1))
    transitions = [rng.sample(states, state_count) for _ in range(3)]
    # Only one button merges states, and only one pair, so each merge must be prepared.
    merging_row = rng.choice(transitions)
    first, second = rng.sample(range(state_count), 2)
    merging_row[first] = merging_row[second]
    merging_words = _find_merging_words(transitions)
    if len(merging_words) < comb(state_count + 1, 2):
        return None
    steps = [
        f"Track the set of states that the machine could be in. Only button {transitions.index(merging_row) + 1} "
        f"shrinks it, by merging states {format_list(sorted((first + 1, second + 1)))}. Work backward from that pair "
        "to see which two possible states can be merged soonest."
    ]
    word: list[int] = []
    if complexity >= 12:
        word = _search_beam(transitions, merging_words, 1 + complexity // 3, steps)
        if not word or is_too_long(steps):
            return None
        states = _apply_word(transitions, states, word)
    while len(states) > 1:
        pair = min(combinations(states, 2), key=lambda pair: len(merging_words[pair]))
        segment = merging_words[pair]
        trajectory = accumulate(
            segment, lambda current, button: _apply_word(transitions, current, [button]), initial=list(pair)
        )
        states = _apply_word(transitions, states, segment)
        word += segment
        steps.append(
            f"Pressing {', '.join(map(str, segment))} takes ${r' \to '.join(map(format_set, trajectory))}$, and "
            f"leaves ${format_set(states)}$."
        )
    steps.append(f"One state remains, after {len(word)} presses in all.")
    rows = " ".join(
        f"Button {button} sends them to {', '.join(map(str, row))}, respectively."
        for button, row in enumerate(transitions, 1)
    )
    statement = (
        f"A [[machine|device|lock]] has three buttons and the states 1 to {state_count}. {rows} [[Find|Give]] a "
        f"sequence of at most {len(word)} presses after which it is in one and the same state, whatever state it "
        "started in. [[List|Answer with]] the button numbers in order, separated by commas."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=format_tuple(word),
        steps=steps,
        parameters={"transitions": transitions, "max_length": len(word)},
    )


def check_answer(parameters: Parameters, answer: str) -> bool:
    word, transitions = parse_integers(answer), parameters["transitions"]
    if len(word) > parameters["max_length"] or not all(1 <= button <= len(transitions) for button in word):
        return False
    return len(_apply_word(transitions, list(range(1, len(transitions[0]) + 1)), word)) == 1


def _apply_word(transitions: list[list[int]], states: list[int], word: list[int]) -> list[int]:
    for button in word:
        states = sorted({transitions[button - 1][state - 1] for state in states})
    return states


def _find_merging_words(transitions: list[list[int]]) -> dict[Edge, list[int]]:
    """Return a shortest merging word for each sorted pair of states that has one, by backward breadth-first search."""
    states = range(1, len(transitions[0]) + 1)
    predecessors = defaultdict(list)
    for (u, v), (button, row) in product(combinations(states, 2), enumerate(transitions, 1)):
        predecessors[tuple(sorted((row[u - 1], row[v - 1])))].append(((u, v), button))
    words: dict[Edge, list[int]] = {(state, state): [] for state in states}
    queue = list(words)
    for pair in queue:
        for predecessor, button in predecessors[pair]:
            if predecessor not in words:
                words[predecessor] = [button, *words[pair]]
                queue.append(predecessor)
    return words


def _search_beam(
    transitions: list[list[int]], merging_words: dict[Edge, list[int]], width: int, steps: list[str]
) -> list[int]:
    """Return a synchronizing word from a beam search of `width` sets, or an empty list if the search runs out."""
    distances = {pair: len(word) for pair, word in merging_words.items() if word}
    steps += [
        f"The presses needed to merge each pair are {format_table(distances, format_vector)}.",
        "Always merging the nearest pair can waste presses later. So after each press keep up to "
        f"{width} new sets, preferring smaller ones, and then those whose two nearest pairs need fewer presses in all.",
    ]
    beam: dict[tuple[int, ...], list[int]] = {tuple(range(1, len(transitions[0]) + 1)): []}
    visited = set(beam)

    def rank_set(states: tuple[int, ...]) -> tuple[int, int]:
        return len(states), sum(sorted(map(distances.__getitem__, combinations(states, 2)))[:2])

    while beam:
        candidates = {
            successor: [*word, button]
            for (states, word), button in product(beam.items(), (1, 2, 3))
            if (successor := tuple(_apply_word(transitions, list(states), [button]))) not in visited
        }
        beam = {states: candidates[states] for states in sorted(candidates, key=rank_set)[:width]}
        visited.update(beam)
        for states, word in beam.items():
            if len(states) == 1:
                steps.append(f"Pressing {word[-1]} now leaves only {states[0]}. Trace the presses back from there.")
                return word
        entries = "; ".join(f"{format_vector(states)} by {word[-1]}" for states, word in beam.items())
        steps.append(f"After press {max(map(len, beam.values()), default=0)}: {entries}.")
    return []


TASK = Task(
    name="synchronizing_word",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("finite_automata", "constructions"),
    levels=(0.5, 4.4),
    generate=generate_instance,
    check=check_answer,
)
