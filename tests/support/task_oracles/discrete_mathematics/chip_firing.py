"""Makes single moves, always by the highest-numbered player who can, or recurses on the holdings."""

from functools import cache

MAX_COMPLEXITY = 12


def compute_answer(edges, taxed, chips, counts_sequences):
    holdings, move_count = [0, *chips], 0  # index 0 collects the discarded chips
    recipients = {p: [u + v - p for u, v in edges if p in (u, v)] + [0] * (p in taxed) for p in range(1, len(holdings))}

    @cache
    def count_sequences(state):
        movers = [p for p in recipients if state[p - 1] >= len(recipients[p])]
        successors = (
            tuple(count + (q in recipients[p]) - (q == p) * len(recipients[p]) for q, count in enumerate(state, 1))
            for p in movers
        )
        return sum(map(count_sequences, successors)) if movers else 1

    if counts_sequences:
        return count_sequences(tuple(chips))
    while player := max((p for p in recipients if holdings[p] >= len(recipients[p])), default=0):
        for recipient in recipients[player]:
            holdings[player] -= 1
            holdings[recipient] += 1
        move_count += 1
    return move_count
