"""The most recently measured problems, searchable by the cosine similarity of their embeddings."""

from collections.abc import Iterable

import numpy as np

from ...schemas.problem import Problem, Subject
from .embedding import EMBEDDING_SIZE, Vector, embed_statement

_NEIGHBOUR_COUNT = 8
_RECENT_COUNT = 256
_SKILL_WEIGHT = 3  # skills shared by a third of the recent problems give the maximum redundancy
_SAME_TEMPLATE_SIMILARITY = 0.9
_MAX_CANDIDATES = 64


class ProblemBank:
    """A ring buffer of `size` problems, in which a new problem overwrites the oldest."""

    def __init__(self, size: int) -> None:
        self._vectors = np.zeros((size, EMBEDDING_SIZE), np.float32)
        self._residuals = np.zeros(size)
        self._skill_hashes = np.zeros(size, np.int64)
        self._problems: list[Problem | None] = [None] * size
        self._slots: dict[str, int] = {}
        self._insertion_count = 0

    def put_problem(self, problem: Problem, residual: float) -> None:
        """Insert or update `problem`. `residual` is how much harder it is than its rating predicts, in log-odds."""
        slot = self._slots.get(problem.id)
        if slot is None:
            slot = self._insertion_count % len(self._problems)
            if oldest_problem := self._problems[slot]:
                del self._slots[oldest_problem.id]
            self._slots[problem.id], self._problems[slot] = slot, problem
            self._vectors[slot], self._skill_hashes[slot] = embed_statement(problem.statement), hash(problem.skills)
            self._insertion_count += 1
        self._residuals[slot] = residual

    def remove_problems(self, problem_ids: Iterable[str]) -> None:
        """Remove the problems in `problem_ids`, and those that derive from them."""
        removed_ids = set(problem_ids)
        for slot, problem in enumerate(self._problems):
            if problem and not removed_ids.isdisjoint(problem.lineage):
                del self._slots[problem.id]
                self._problems[slot], self._vectors[slot], self._skill_hashes[slot] = None, 0, 0

    def estimate_residual(self, problem: Problem) -> float:
        """Return the weighted mean residual of the nearest neighbours, which is near 0 if none is similar."""
        similarities = self._compute_similarities(problem)
        nearest_slots = np.argpartition(similarities, -_NEIGHBOUR_COUNT)[-_NEIGHBOUR_COUNT:]
        weights = similarities[nearest_slots] ** 3
        return float(weights @ self._residuals[nearest_slots] / (weights.sum() + 0.5))

    def compute_redundancy(self, problem: Problem) -> float:
        """Return a score from 0 (no similar recent problem) to 1 (recent problems share its template or skills)."""
        size = len(self._problems)
        recent_count, end = min(_RECENT_COUNT, size), self._insertion_count % size
        # Slices of the ring buffer are views. An array of indexes would copy the vectors.
        recent_slices = (slice(max(0, end - recent_count), end), slice(size - max(0, recent_count - end), size))
        vector, skill_hash = embed_statement(problem.statement), hash(problem.skills)
        similarities, has_same_skills = np.zeros(size, np.float32), np.zeros(size, np.bool)
        for slots in recent_slices:
            similarities[slots] = np.vecdot(self._vectors[slots], vector)
            has_same_skills[slots] = self._skill_hashes[slots] == skill_hash
        if (own_slot := self._slots.get(problem.id)) is not None:
            similarities[own_slot], has_same_skills[own_slot] = 0, False
        top_similarities = np.sort(similarities[similarities > 0])[-_NEIGHBOUR_COUNT:]
        match_count = np.count_nonzero(has_same_skills) if problem.skills else 0
        template_redundancy = float(top_similarities @ top_similarities) / _NEIGHBOUR_COUNT
        return min(1.0, template_redundancy + _SKILL_WEIGHT * match_count / recent_count)

    def retrieve_examples(
        self, problem: Problem, subject: Subject, difficulty: float, max_count: int
    ) -> tuple[Problem, ...]:
        """Return up to `max_count` similar worked problems near `subject` and `difficulty`, one per template."""
        similarities = self._compute_similarities(problem)
        scored_candidates: list[tuple[float, Problem]] = []
        for slot in np.argsort(-similarities)[:_MAX_CANDIDATES]:
            candidate = self._problems[slot]
            if candidate is None or candidate.id == problem.id or candidate.hint_fraction is not None:
                continue
            if candidate.solution and candidate.domain == problem.domain:
                difficulty_distance = abs(np.log((candidate.difficulty or difficulty) / difficulty))
                score = similarities[slot] + (candidate.subject == subject) - difficulty_distance
                scored_candidates.append((score, candidate))
        examples: list[Problem] = []
        for _, candidate in sorted(scored_candidates, key=lambda entry: -entry[0]):
            if len(examples) == max_count:
                break
            if all(
                embed_statement(candidate.statement) @ embed_statement(example.statement) < _SAME_TEMPLATE_SIMILARITY
                for example in (problem, *examples)
            ):
                examples.append(candidate)
        return tuple(examples)

    def _compute_similarities(self, problem: Problem) -> Vector:
        # vecdot runs on this thread. A matrix product would start a BLAS thread pool for microseconds of work.
        similarities = np.maximum(np.vecdot(self._vectors, embed_statement(problem.statement)), 0)
        if (own_slot := self._slots.get(problem.id)) is not None:
            similarities[own_slot] = 0
        return similarities
