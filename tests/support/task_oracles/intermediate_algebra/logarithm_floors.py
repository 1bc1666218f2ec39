"""Evaluates the logarithms at every integer or pair."""

import numpy as np

MAX_COMPLEXITY = 20


def evaluate_argument(text, m, n):
    monomials = (term.replace("m^2", "mm").replace("n^2", "nn") for term in text.split("+"))
    return sum(m ** monomial.count("m") * n ** monomial.count("n") for monomial in monomials)


def compute_answer(bases, weights, limit, target, arguments=None):
    n = np.arange(1, limit + 1)
    values = [evaluate_argument(text, n[:, None], n) for text in arguments] if arguments else [n] * len(bases)
    # The half avoids rounding errors at exact powers.
    floors = [np.floor(np.log(value + 0.5) / np.log(base)) for value, base in zip(values, bases, strict=True)]
    return int((np.tensordot(weights, floors, 1) == target).sum())
