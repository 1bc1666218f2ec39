"""Procedural tasks: generators of problems at any complexity. See docs/tasks.md."""
