"""The repetitions of a compound shuffle that restore a deck, by cycle decomposition."""

from collections import deque
from itertools import pairwise
from math import lcm
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_math_list, format_set, format_tuple, resolve_choices
from ...mathematics.scaling import taper_complexity
from ...protocol import Instance, Task

_DESCRIPTIONS = {
    "cut": "move the top {count} cards to the bottom, keeping their order",
    "reverse": "reverse the order of the top {count} cards",
    "deal": (
        "deal all the cards one at a time from the top onto {count} piles in rotation, each card on top of its pile, "
        "then stack the piles in order, with the first pile on top"
    ),
    "spell": (
        "repeatedly move {count} cards, one at a time, from the top to the bottom and then deal the top card onto the "
        "top of a new pile, until all the cards are on that pile"
    ),
    "interleave": (
        "take off the top {count} cards as a packet, and rebuild the deck from the top down by taking cards "
        "alternately from the tops of the packet and the remainder, packet first, with any leftover cards staying in "
        "order at the bottom"
    ),
}


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    card_count = rng.randint(4 + 2 * complexity, 9 + 3 * complexity)
    kinds: list[str] = (
        rng.sample(("cut", "reverse", "deal", "interleave"), min(4, 2 + complexity // 5)) if complexity else ["cut"]
    )
    kinds += [("cut", "reverse")[index % 2] for index in range((taper_complexity(complexity) - 12) // 4)]
    # Unlike the other operations, this one is not piecewise linear in the position.
    for _ in range((complexity >= 10) + (complexity >= 40)):
        kinds.insert(rng.randrange(len(kinds)), "spell")
    if any(first == second for first, second in pairwise(kinds)):
        return None
    operations = [(kind, rng.randint(2, 5 if kind in ("deal", "spell") else card_count - 2)) for kind in kinds]
    deck = list(range(1, card_count + 1))
    steps = [f"Number the cards 1 to {card_count} from the top, and follow one shuffle."]
    for number, (kind, count) in enumerate(operations, 1):
        deck = _apply_operation(deck, kind, count)
        steps.append(f"After operation {number}, the deck is ${format_tuple(deck)}$.")
    cycles, visited = [], set()
    for card in range(1, card_count + 1):
        if card not in visited:
            cycle = [card]
            while deck[cycle[-1] - 1] != card:
                cycle.append(deck[cycle[-1] - 1])
            visited.update(cycle)
            cycles.append(cycle)
    lengths = sorted({len(cycle) for cycle in cycles})
    if complexity >= 3 and len(lengths) < 2 + (complexity >= 8):
        return None
    steps.append(
        "Going from each position to the card now in it splits the deck into cycles: "
        f"{format_math_list(map(format_tuple, cycles))}."
    )
    steps.append(
        "A cycle is restored exactly after a multiple of its length, so we need the least common multiple of "
        f"${format_set(lengths)}$."
    )
    procedure = " ".join(
        f"({number}) {_DESCRIPTIONS[kind].format(count=count).capitalize()}."
        for number, (kind, count) in enumerate(operations, 1)
    )
    statement = (
        f"One shuffle of a [[deck|face-down deck]] of {card_count} [[different|distinct]] cards consists of the "
        f"following, in order. {procedure} [[Find|Determine]] the [[least|smallest]] positive number of shuffles "
        "after which the deck is back in its original order."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=lcm(*lengths),
        steps=steps,
        parameters={"card_count": card_count, "operations": operations},
    )


def _apply_operation(deck: list[int], kind: str, count: int) -> list[int]:
    packet, remainder = deck[:count], deck[count:]
    match kind:
        case "cut":
            return remainder + packet
        case "reverse":
            return packet[::-1] + remainder
        case "deal":
            return [card for pile in range(count) for card in reversed(deck[pile::count])]
        case "spell":
            queue, pile = deque(deck), []
            while queue:
                queue.rotate(-count)
                pile.append(queue.popleft())
            return pile[::-1]
        case _:
            return [
                card for index in range(len(deck)) for part in (packet, remainder) for card in part[index : index + 1]
            ]


TASK = Task(
    name="shuffle_order",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("permutation_cycles", "least_common_multiple"),
    levels=(0.5, 3.8),
    generate=generate_instance,
)
