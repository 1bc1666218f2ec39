"""Evaluates each radical numerically, or averages a reciprocal over all its conjugates."""

from itertools import product
from math import prod
from statistics import fmean

MAX_COMPLEXITY = 20


def evaluate_conjugate(terms, roots):
    return sum(value * prod(root for prime, root in roots if radicand % prime == 0) for radicand, value in terms)


def compute_answer(terms, primes=None):
    if primes:
        choices = product(*([(prime, prime**0.5), (prime, -(prime**0.5))] for prime in primes))
        return fmean(1 / evaluate_conjugate(terms, roots) for roots in choices)
    total = 0.0
    for kind, sign, difference, base, radicand in terms:
        root = 2 * radicand**0.5
        total += sign * ((base - root) ** 0.5 if kind == 1 else difference / (base + root) ** 0.5)
    return total
