"""Words with given letter counts that avoid forbidden blocks, by a table over the letters used."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from ...formatting import format_tuple
from ...mathematics.state_tables import Vector, format_table, format_vector, sum_by_state


def count_words(
    counts: Mapping[str, int], forbidden: Sequence[str], first_letters: str, steps: list[str]
) -> Counter[str]:
    """Return the number of words by last letter, and append their table to `steps`.

    A word has the letter `counts` and starts with one of `first_letters`. Each block in `forbidden` is a pair of
    letters or a run of one letter. A table entry counts the prefixes that end with a complete run.
    """
    letters = list(counts)
    max_runs = [min((len(block) - 1 for block in forbidden if set(block) == {a}), default=counts[a]) for a in letters]
    rows: dict[Vector, list[int]] = defaultdict(lambda: [0] * len(letters))
    pending: list[list[Vector]] = [[] for _ in range(sum(counts.values()) + 1)]  # the table's keys, by word length

    def append_runs(used: Vector, index: int, count: int) -> None:
        for total in range(used[index] + 1, min(used[index] + max_runs[index], counts[letters[index]]) + 1):
            successor = (*used[:index], total, *used[index + 1 :])
            if successor not in rows:
                pending[sum(successor)].append(successor)
            rows[successor][index] += count

    for letter in first_letters:
        append_runs((0,) * len(letters), letters.index(letter), 1)
    predecessors = [[i for i, a in enumerate(letters) if a != b and a + b not in forbidden] for b in letters]
    for length, layer in enumerate(pending[1:], 1):
        for used in layer:
            for index, sources in enumerate(predecessors):
                if count := sum(rows[used][source] for source in sources):
                    append_runs(used, index, count)
        entries = {used: format_tuple(rows[used]).replace(" ", "") for used in layer}
        steps.append(f"Length {length}: {format_table(entries, format_vector)}.")
    return sum_by_state(zip(letters, rows[tuple(counts.values())], strict=True))
