"""JSON Lines on standard output."""

import sys

import msgspec

from ...schemas.problem import Problem


def print_problem(problem: Problem) -> None:
    """Print `problem` as one JSON line, including the fields that have their default value."""
    sys.stdout.buffer.write(msgspec.json.encode(msgspec.structs.asdict(problem)) + b"\n")
