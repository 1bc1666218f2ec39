"""Enumerates the arrangements and removes one orbit at a time, or colors the orbits of each symmetry."""

from functools import cache
from math import gcd

MAX_COMPLEXITY = 12
_MAX_BEAD_COUNT = 8  # for enumeration


def compute_answer(counts, has_reflections, pairs):
    forbidden = {f"{a}{b}" for pair in pairs for a, b in (pair, pair[::-1])}
    beads = "".join(str(color) * count for color, count in enumerate(counts))
    if has_reflections and len(beads) > _MAX_BEAD_COUNT:
        return average_fixed_counts(beads, forbidden)
    prefixes = [("0", beads[1:])]  # every orbit has a word that starts with a red bead
    for _ in beads[1:]:
        prefixes = [
            (word + a, rest.replace(a, "", 1))
            for word, rest in prefixes
            for a in set(rest)
            if word[-1] + a not in forbidden
        ]
    words = {word for word, _ in prefixes if word[-1] + word[0] not in forbidden}
    orbit_count = 0
    while words:
        word = words.pop()
        for image in (word, word[::-1]) if has_reflections else (word,):
            words -= {image[i:] + image[:i] for i in range(len(image))}
        orbit_count += 1
    return orbit_count


def average_fixed_counts(beads, forbidden):
    """Color the orbits of each dihedral symmetry, which form a cycle for a rotation and a path for a reflection.

    `first` is the first color of a cycle, "=" for a path that starts beside its image, or "|" on the axis.
    """
    size = len(beads)

    @cache
    def count_colorings(orbit_sizes, remaining, previous, first, closing):
        if not orbit_sizes:
            return int({"cycle": previous + first, "mirror": previous * 2, "bead": ""}[closing] not in forbidden)
        return sum(
            count_colorings(orbit_sizes[1:], remaining.replace(a * orbit_sizes[0], "", 1), a, first or a, closing)
            for a in set(remaining)
            if a * orbit_sizes[0] in remaining
            and previous + a not in forbidden
            and (previous or first != "=" or a * 2 not in forbidden)
        )

    # The identity dominates the time. Starting at a red bead counts a known share of its colorings.
    total = count_colorings((1,) * (size - 1), beads[1:], "0", "0", "cycle") * size // beads.count("0")
    periods = [gcd(size, shift) for shift in range(1, size)]
    total += sum(count_colorings((size // period,) * period, beads, "", "", "cycle") for period in periods)
    if size % 2:
        total += size * count_colorings((1, *[2] * (size // 2)), beads, "", "|", "mirror")
    else:
        total += size // 2 * count_colorings((2,) * (size // 2), beads, "", "=", "mirror")
        total += size // 2 * count_colorings((1, *[2] * (size // 2 - 1), 1), beads, "", "|", "bead")
    return total // (2 * size)
