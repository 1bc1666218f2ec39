"""Size control for tasks whose state space grows exponentially."""

_TAPER_THRESHOLD = 20


def taper_complexity(complexity: int) -> int:
    """Return `complexity` up to 20, and a quarter of its growth beyond that, to bound time and solution length."""
    return min(complexity, _TAPER_THRESHOLD) + max(complexity - _TAPER_THRESHOLD, 0) // 4
