"""Projects the totals of a run from a small sample of it."""
