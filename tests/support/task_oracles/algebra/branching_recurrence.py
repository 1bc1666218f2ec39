"""Lists every sequence."""

from math import inf

MAX_COMPLEXITY = 20


def compute_answer(rules, initial_terms, length, bound=inf):
    sequences = {(0, *initial_terms)}
    for _ in range(length - len(initial_terms)):
        sequences = {(*terms, p * terms[-1] + q * terms[-2] + r) for terms in sequences for p, q, r in rules}
        sequences = {terms for terms in sequences if abs(terms[-1]) <= bound}
    return sum({terms[-1] for terms in sequences}) if bound == inf else len(sequences)
