"""Reading of the seed files named on the command line, with a warning for each invalid row."""

import logging
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from importlib import resources
from itertools import chain, islice

from ..schemas.outcomes import Verdict
from ..schemas.problem import Problem
from ..schemas.records import BadRow
from ..schemas.settings.seeds import SeedSettings
from ..streams.operations.seed_loading import read_seeds
from .reporting.formatting import format_quantity
lazy from ..processors.grader import compare  # slow to import, and needed only for files with lists of answers

_MAX_LOGGED_ROWS = 50
_MAX_LOGGED_CAUSES = 10
_NUMBER_PATTERN = re.compile(r"\d+(?:[.,]\d+)*")

log = logging.getLogger(__name__)


class SeedFiles:
    """A single-use iterable over the valid seeds in `paths`.

    The constructor reads the first seed of every file, so that an unusable file fails before any state changes.
    """

    def __init__(self, paths: Sequence[str], settings: SeedSettings, need_answer: bool = True) -> None:
        self.invalid_row_count = 0
        self._cause_counts = Counter[str]()
        readers = [
            self._skip_invalid_rows(read_seeds(path, settings, need_answer=need_answer, is_equivalent=_is_equivalent))
            for path in paths
        ]
        self._readers = [chain(list(islice(reader, 1)), reader) for reader in readers]

    @classmethod
    def from_starter_set(cls) -> SeedFiles:
        directory = resources.files("funicular.infra") / "starter"
        return cls(sorted(str(file) for file in directory.iterdir() if file.name.endswith(".jsonl")), SeedSettings())

    def add_seeds(self, seeds: Iterable[Problem]) -> None:
        """Add `seeds` as if they were one more file."""
        self._readers.append(chain(seeds))

    def __iter__(self) -> Iterator[Problem]:
        """Yield the seeds file by file."""
        yield from chain.from_iterable(self._readers)
        self._log_skipped_rows()

    def interleave_files(self) -> Iterator[Problem]:
        """Yield the seeds round-robin, so that a large file does not delay the others."""
        readers = deque(self._readers)
        while readers:
            if (seed := next(readers[0], None)) is None:
                readers.popleft()
            else:
                readers.rotate(-1)
                yield seed
        self._log_skipped_rows()

    def _skip_invalid_rows(self, rows: Iterator[Problem | BadRow]) -> Iterator[Problem]:
        for row in rows:
            if isinstance(row, Problem):
                yield row
            else:
                self.invalid_row_count += 1
                self._cause_counts[_NUMBER_PATTERN.sub("N", row.cause)] += 1  # numbers are masked, to group causes
                if self.invalid_row_count <= _MAX_LOGGED_ROWS:
                    log.warning("Skipped %s", row)

    def _log_skipped_rows(self) -> None:
        skipped_rows = format_quantity(self.invalid_row_count, "bad row")
        if self.invalid_row_count > _MAX_LOGGED_ROWS:
            log.warning("Skipped %s in all; the first %d are shown", skipped_rows, _MAX_LOGGED_ROWS)
            for cause, count in self._cause_counts.most_common(_MAX_LOGGED_CAUSES):
                log.warning("%9s: %s", f"{count:,}", cause)
        elif self.invalid_row_count:
            log.warning("Skipped %s in all", skipped_rows)


def _is_equivalent(first_answer: str, second_answer: str) -> bool:
    return Verdict.CORRECT in (compare(first_answer, second_answer), compare(second_answer, first_answer))
