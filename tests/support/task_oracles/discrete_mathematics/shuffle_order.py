"""Expresses each operation as a sort key, and repeats the shuffle until the deck is restored."""

import numpy as np

MAX_COMPLEXITY = 10


def compute_answer(card_count, operations):
    indexes = shuffle = np.arange(card_count)
    for kind, count in operations:
        remaining, index, pile_depths = list(range(card_count)), 0, np.zeros(card_count)
        while remaining:
            index = (index + count) % len(remaining)
            pile_depths[remaining[index]] = len(remaining)
            del remaining[index]
        keys = {
            "spell": pile_depths,
            "cut": (indexes - count) % card_count,
            "reverse": np.where(indexes < count, -indexes, indexes),
            "deal": indexes % count * card_count - indexes,
            "interleave": np.where(indexes < count, 2 * indexes, 2 * (indexes - count) + 1),
        }
        shuffle = shuffle[np.argsort(keys[kind])]
    deck, shuffle_count = shuffle, 1
    while deck.tobytes() != indexes.tobytes():
        deck, shuffle_count = deck[shuffle], shuffle_count + 1
    return shuffle_count
