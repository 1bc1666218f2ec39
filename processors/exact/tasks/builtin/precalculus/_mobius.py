"""Inclusion-exclusion over the prime factors of an order."""

from ...formatting import factorise


def list_mobius_terms(order: int) -> list[tuple[int, int]]:
    """Return each divisor d of `order` whose Möbius value at `order` / d is nonzero, with that value."""
    terms = [(order, 1)]
    for prime in factorise(order):
        terms += [(divisor // prime, -sign) for divisor, sign in terms]
    return terms
