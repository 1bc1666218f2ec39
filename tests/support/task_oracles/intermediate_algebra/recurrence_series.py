"""Adds the first 200 terms."""

from math import prod

MAX_COMPLEXITY = 20


def compute_answer(recurrences, sequences, base, power=0):
    sequences = [list(terms) for terms in sequences]
    for coefficients, terms in zip(recurrences, sequences, strict=True):
        while len(terms) < 200:
            terms.append(sum(value * terms[-lag] for lag, value in enumerate(coefficients, 1)))
    return sum(n**power * prod(terms) / base**n for n, terms in enumerate(zip(*sequences, strict=True)))
