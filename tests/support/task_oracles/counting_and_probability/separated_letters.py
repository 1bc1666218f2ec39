"""Appends one letter at a time, memoized on the remaining letters and the suffix that begins a block."""

from functools import cache
from math import factorial, prod

MAX_COMPLEXITY = 12


def compute_answer(word, blocks):
    prefixes = {"", *(block[:end] for block in blocks for end in range(len(block)))}
    # Letters that occur in no block are interchangeable, which keeps the state space small.
    free_counts = [word.count(letter) for letter in set(word) - set("".join(blocks))]
    word = "".join(letter if letter in "".join(blocks) else "." for letter in word)
    transitions = {
        (prefix, letter): max(filter((prefix + letter).endswith, prefixes), key=len)
        for prefix in prefixes
        for letter in set(word)
        if not (prefix + letter).endswith(tuple(blocks))
    }

    @cache
    def count_words(remaining, suffix):
        letters = [letter for letter in set(remaining) if (suffix, letter) in transitions]
        return (
            sum(count_words(remaining.replace(a, "", 1), transitions[suffix, a]) for a in letters) if remaining else 1
        )

    return count_words("".join(sorted(word)), "") * factorial(sum(free_counts)) // prod(map(factorial, free_counts))
