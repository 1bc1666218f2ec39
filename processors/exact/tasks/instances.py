"""Construction of an instance from a statement with wording choices."""

from fractions import Fraction
from random import Random
from typing import Any

from .formatting import resolve_choices
from .protocol import Instance

FIND = "[[Find|Compute|Determine|Calculate]]"


def create_instance(
    template: str, rng: Random, answer: str | int | Fraction, steps: list[str], **parameters: Any
) -> Instance:
    return Instance(statement=resolve_choices(template, rng), answer=answer, steps=steps, parameters=parameters)
