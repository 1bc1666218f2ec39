"""Reads a seed source as problems, by passing the records of `infra.readers` to `processors.seeds`."""

import os
from collections.abc import Iterator

from ...infra.readers.sources import get_source_name, open_source
from ...processors.seeds.answers import EquivalenceCheck, is_same_notation
from ...processors.seeds.column_matcher import SeedColumnMatcher
from ...processors.seeds.parser import parse_seeds
from ...schemas.problem import Problem
from ...schemas.records import BadRow
from ...schemas.settings.seeds import SeedSettings

_DEFAULT_SETTINGS = SeedSettings()


def read_seeds(
    path: str,
    settings: SeedSettings = _DEFAULT_SETTINGS,
    *,
    need_answer: bool = True,
    is_equivalent: EquivalenceCheck = is_same_notation,
) -> Iterator[Problem | BadRow]:
    """Yield a seed or a `BadRow` for each row of a file, directory, Delta table or hub data set, in order.

    With `need_answer=False` only statements are read, and every answer is "". `is_equivalent` decides whether the
    items of a list are notations of one answer. Iteration raises `UserError` if `path` is missing, is unreadable or
    has no usable row.
    """
    path = os.fspath(path)
    with open_source(path, settings.encoding, SeedColumnMatcher(settings)) as read_records:
        yield from parse_seeds(
            path, get_source_name(path), read_records, settings, need_answer=need_answer, is_equivalent=is_equivalent
        )
