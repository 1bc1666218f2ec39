"""Tables of cases for worked solutions: counts by state, and runs of consecutive integers."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby

from ..formatting import format_math_list, format_tuple

type State = tuple[int, ...]


def advance_counts(counts: Mapping[State, int], list_successors: Callable[[State], Iterable[State]]) -> Counter[State]:
    """Return the number of ways to reach each state with one more transition."""
    next_counts: Counter[State] = Counter()
    for state, count in counts.items():
        for successor in list_successors(state):
            next_counts[successor] += count
    return next_counts


def format_state_counts(counts: Mapping[State, int]) -> str:
    """Return the prose `$(1, 2): 5$ and $(3, 0): 1$`. A state with one component has no parentheses."""
    return format_math_list(
        f"{state[0] if len(state) == 1 else format_tuple(state)}: {counts[state]}" for state in sorted(counts)
    )


def format_runs(values: Iterable[int]) -> str:
    r"""Return `[1, 3] \cup \{5\}` for the increasing `values` 1, 2, 3 and 5."""
    runs = [[value for _, value in run] for _, run in groupby(enumerate(values), lambda pair: pair[1] - pair[0])]
    return (
        r" \cup ".join(f"[{run[0]}, {run[-1]}]" if len(run) > 1 else rf"\{{{run[0]}\}}" for run in runs) or r"\emptyset"
    )
