from collections import Counter
from math import gcd

MAX_COMPLEXITY = 12


def is_valid(values, numbers):
    if not values or Counter(values) - Counter(numbers):
        return False
    squarefree_part = 1
    for value in values:
        squarefree_part = squarefree_part * value // gcd(squarefree_part, value) ** 2
    for root in range(2, 100):
        while squarefree_part % root**2 == 0:
            squarefree_part //= root**2
    return squarefree_part == 1
