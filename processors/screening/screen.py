"""The index of accepted problems, and the checks that a new problem must pass."""

import re
from array import array
from collections.abc import Iterable
from typing import Self

import msgspec

from ...schemas.contest import get_max_chars
from ...schemas.outcomes import Rejection, RejectionReason
from ...schemas.problem import Problem
from ...schemas.settings.screening import ScreeningSettings
from ..text.derived_statements import split_problems
from .hash_index import HashIndex, hash_text
from .holdout_index import HoldoutIndex
from .normal_forms import (
    SKETCH_BITS,
    build_template,
    compute_similarity,
    compute_sketch,
    extract_facts,
    hash_answer,
    is_case_sensitive,
    normalize_wording,
)
from .tokens import tokenize_statement

_SKETCH_BYTES = SKETCH_BITS // 8
_ID_PREFIX_LENGTH = 12
# A short arithmetic problem shares its numbers and answer with thousands of others, so only the newest are compared.
_MAX_COMPARISONS = 200
_SYMBOL = re.compile(r"\d+|\b(?:[A-Z]+|[b-z])\b|[-+=<>#]|\\[a-z]+")


class _Fingerprint:
    """The hashes and normal forms that represent a statement and its answer."""

    def __init__(self, statement: str, answer: str, task: str | None = None) -> None:
        tokens = tokenize_statement(statement)
        self.template = build_template(tokens)
        self.answer_hash = hash_answer(answer)
        self.wording_hash = hash_text(normalize_wording(tokens))
        # A task's instances often use the same numbers, such as the vertices of a graph, in another arrangement.
        facts = extract_facts(tokens) if task is None else (task, _SYMBOL.findall(statement))
        self.facts_hash = hash_text(f"{facts}{self.answer_hash}")
        self.sketch = compute_sketch(tokens)


class Screen:
    """An index of accepted problems. It stores hashes, and text only for holdouts. Not thread-safe."""

    def __init__(self, settings: ScreeningSettings) -> None:
        self._settings = settings
        self._holdouts = HoldoutIndex()
        self._row_by_id = HashIndex()
        self._row_by_wording = HashIndex()
        self._latest_row_by_facts = HashIndex()
        self._count_by_template = HashIndex()
        # Parallel arrays with one entry per problem. Row 0 is a sentinel for "no row".
        self._id_prefixes = bytearray(_ID_PREFIX_LENGTH)
        self._origin_hashes = array("q", [0])
        self._answer_hashes = array("q", [0])
        self._previous_row_with_facts = array("I", [0])  # links the rows that share a `facts_hash`, newest first
        self._sketches = bytearray(_SKETCH_BYTES)

    def __len__(self) -> int:
        return len(self._origin_hashes) - 1

    def __contains__(self, problem_id: str) -> bool:
        return bool(self._row_by_id.get(hash_text(problem_id)))

    def serialize_state(self) -> bytes:
        """Serialize the accepted problems for `restore_state`. Holdouts are not included."""
        indexes = (self._row_by_id, self._row_by_wording, self._latest_row_by_facts, self._count_by_template)
        columns = (
            self._id_prefixes,
            self._origin_hashes,
            self._answer_hashes,
            self._previous_row_with_facts,
            self._sketches,
        )
        return msgspec.msgpack.encode([[index.get_state() for index in indexes], list(map(memoryview, columns))])

    def restore_state(self, state: bytes) -> None:
        indexes, (ids, origins, answers, previous_rows, sketches) = msgspec.msgpack.decode(state)
        self._row_by_id, self._row_by_wording, self._latest_row_by_facts, self._count_by_template = (
            HashIndex(*parts) for parts in indexes
        )
        self._id_prefixes, self._sketches = bytearray(ids), bytearray(sketches)
        self._previous_row_with_facts = array("I", previous_rows)
        self._origin_hashes, self._answer_hashes = array("q", origins), array("q", answers)

    def add_holdout(self, statement: str, source: str) -> None:
        """Reject copies of `statement` from now on, without its hint, and of each problem that it is composed of."""
        for problem_statement in split_problems(statement):
            self._holdouts.add_statement(problem_statement, source)

    @classmethod
    def from_holdouts(cls, holdouts: Iterable[tuple[str, str]], settings: ScreeningSettings) -> Self:
        """Create a screen with each (statement, source) in `holdouts`."""
        screen = cls(settings)
        for statement, source in holdouts:
            screen.add_holdout(statement, source)
        return screen

    def find_holdout_match(self, statement: str) -> str | None:
        """Return the source of a holdout that `statement` copies, or None."""
        if not self._holdouts:
            return None
        # A short holdout matches only a whole statement, so a hint or a chain around it must be removed.
        texts = dict.fromkeys((statement, *split_problems(statement)))
        sources = (self._holdouts.find_source(text, build_template(tokenize_statement(text))) for text in texts)
        return next((source for source in sources if source is not None), None)

    def add_problem(
        self, problem_id: str, origin: str, statement: str, parent_id: str | None, answer: str, task: str | None = None
    ) -> None:
        """Record a problem as accepted, without checks. A second call with the same `problem_id` does nothing."""
        if problem_id not in self:
            self._append_row(problem_id, origin, parent_id, _Fingerprint(statement, answer, task))

    def check_problem(self, problem: Problem) -> Rejection | None:
        """Return why `problem` is rejected, or else record it and return None.

        A redelivered problem, with the same id and origin, is accepted again.
        """
        if rejection := _check_size(problem):
            return rejection
        if (source := self.find_holdout_match(problem.statement)) is not None:
            return Rejection(RejectionReason.HOLDOUT, f"matches {source}")
        if row := self._row_by_id.get(hash_text(problem.id)):
            if self._origin_hashes[row] == hash_text(problem.origin):
                return None
            return Rejection(RejectionReason.DUPLICATE, f"the same statement as {self._get_id_prefix(row)}")
        fingerprint = _Fingerprint(problem.statement, problem.answer, problem.task)
        rejection = self._check_duplicate(problem, fingerprint)
        if problem.hint_fraction is None:  # a hinted row is a deliberate copy of a problem that was accepted
            rejection = (
                rejection or self._check_near_duplicate(fingerprint) or self._check_template_cap(problem, fingerprint)
            )
        if rejection:
            return rejection
        self._append_row(problem.id, problem.origin, problem.parent_id, fingerprint)
        return None

    def _check_duplicate(self, problem: Problem, fingerprint: _Fingerprint) -> Rejection | None:
        row = self._row_by_wording.get(fingerprint.wording_hash)
        if row and (self._answer_hashes[row] == fingerprint.answer_hash or not is_case_sensitive(problem.statement)):
            detail = f"differs from {self._get_id_prefix(row)} only in case, spacing or punctuation"
            return Rejection(RejectionReason.DUPLICATE, detail)
        return None

    def _check_near_duplicate(self, fingerprint: _Fingerprint) -> Rejection | None:
        row = self._latest_row_by_facts.get(fingerprint.facts_hash)
        for _ in range(_MAX_COMPARISONS):
            if not row:
                break
            other_sketch = int.from_bytes(self._sketches[row * _SKETCH_BYTES : (row + 1) * _SKETCH_BYTES])
            overlap = compute_similarity(fingerprint.sketch, other_sketch)
            if overlap >= self._settings.near_duplicate_similarity:
                detail = f"has the numbers, the answer and {overlap:.0%} of the words of {self._get_id_prefix(row)}"
                return Rejection(RejectionReason.NEAR_DUPLICATE, detail)
            row = self._previous_row_with_facts[row]
        return None

    def _check_template_cap(self, problem: Problem, fingerprint: _Fingerprint) -> Rejection | None:
        cap = self._settings.template_cap
        is_capped = problem.parent_id is not None and problem.task is None  # a task has few templates by design
        if is_capped and self._count_by_template.get(hash_text(fingerprint.template)) >= cap:
            return Rejection(
                RejectionReason.TEMPLATE_CAP, f"{cap} problems already differ from it only in their numbers"
            )
        return None

    def _append_row(self, problem_id: str, origin: str, parent_id: str | None, fingerprint: _Fingerprint) -> None:
        row = len(self._origin_hashes)
        self._id_prefixes += problem_id.encode().ljust(_ID_PREFIX_LENGTH)[:_ID_PREFIX_LENGTH]
        self._origin_hashes.append(hash_text(origin))
        self._answer_hashes.append(fingerprint.answer_hash)
        self._sketches += fingerprint.sketch.to_bytes(_SKETCH_BYTES)
        self._previous_row_with_facts.append(self._latest_row_by_facts.put(fingerprint.facts_hash, row))
        self._row_by_id.put(hash_text(problem_id), row)
        self._row_by_wording.put(fingerprint.wording_hash, row)
        if parent_id is not None:
            key = hash_text(fingerprint.template)
            self._count_by_template.put(key, self._count_by_template.get(key) + 1)

    def _get_id_prefix(self, row: int) -> str:
        return self._id_prefixes[row * _ID_PREFIX_LENGTH : (row + 1) * _ID_PREFIX_LENGTH].decode()


def _check_size(problem: Problem) -> Rejection | None:
    for field_name in ("statement", "answer", "solution", "tests", "program"):
        text = getattr(problem, field_name) or ""
        size, limit = len(text), get_max_chars(field_name, text)
        if size > limit:
            return Rejection(
                RejectionReason.TOO_LARGE, f"{size:,} characters of {field_name}, over the limit of {limit:,}"
            )
    return None
