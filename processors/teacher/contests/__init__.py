"""Contest problems that the teacher writes. See docs/contests.md."""
