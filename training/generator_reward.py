"""The generator's reward: negative for an invalid or duplicate problem, and positive for a verified, harder one."""

import asyncio
import math
import re
from collections import deque
from collections.abc import Callable, Sequence
from itertools import pairwise

from ..processors.curriculum import compute_pacing_gain, embed_statement
from ..processors.teacher import ClaimVerifier, Judge, Ranker
from ..schemas.events import RewriteRequest
from ..schemas.outcomes import Rejection, RejectionReason
from ..schemas.problem import Problem

# Outputs closer to a valid problem are penalized less, so that a generator with no valid output still has a gradient.
_PENALTIES = {
    RejectionReason.CUT_OFF: -1.0,
    RejectionReason.MALFORMED: -0.9,
    RejectionReason.TOO_LARGE: -0.9,
    RejectionReason.DUPLICATE: -0.8,
    RejectionReason.PROGRAM_FAILED: -0.6,
    RejectionReason.WEAK_TESTS: -0.6,
    RejectionReason.WRONG_DIRECTION: -0.2,
    RejectionReason.UNVERIFIED: None,  # excludes the completion from the update
}
_DEFAULT_PENALTY = -0.5
_DUPLICATE_SIMILARITY = 0.95  # the cosine similarity at which two statements count as the same template
_RECENT_STATEMENT_COUNT = 256
_RESTATEMENT_BIGRAM_OVERLAP = 0.8  # the share of the parent's bigrams that a restatement contains
_PENALTY_FREE_WORD_COUNT = 60  # a statement up to this length has no length penalty
_MIN_DISTINCT_BIGRAM_SHARE = 0.7  # a statement below this share has a repetition penalty
_WORD = re.compile(r"\w+")

type GainEstimator = Callable[[Problem], float]  # the student's held-out gain from training on a problem, -1 to 1


class GeneratorReward:
    """Computes the GRPO reward of each child that the generator writes.

    The reward of a verified, harder child is the product of these factors:
    - confidence: the judge's confidence that the child is solvable
    - increase: from 0.5 for any higher rank than the parent's, to 1 for twice the parent's difficulty
    - match: from 0.5 to 1, highest if the child has the requested difficulty
    - clarity: below 1 if the statement is repetitive or too long
    - diversity: 1 - s², where s is the highest similarity to a recent statement
    - 1 + gain, where the gain is the result of `gain_estimator`
    """

    def __init__(
        self, verifier: ClaimVerifier, judge: Judge, ranker: Ranker, gain_estimator: GainEstimator | None = None
    ) -> None:
        self._verifier, self._judge, self._ranker = verifier, judge, ranker
        self._gain_estimator = gain_estimator
        self._recent_statements: deque[str] = deque(maxlen=_RECENT_STATEMENT_COUNT)

    async def compute_rewards(
        self, requests: Sequence[RewriteRequest], children: Sequence[Problem | Rejection]
    ) -> list[float | None]:
        """Return the reward of the child written for each request, or None if it could not be checked."""
        assessments = await asyncio.gather(*map(self._assess_child, requests, children))
        # This step is sequential, so that only the first of several duplicates counts as new.
        return [
            _PENALTIES.get(assessment.reason, _DEFAULT_PENALTY)
            if isinstance(assessment, Rejection)
            else self._apply_diversity_and_gain(*assessment)
            for assessment in assessments
        ]

    async def _assess_child(
        self, request: RewriteRequest, child: Problem | Rejection
    ) -> tuple[Problem, float] | Rejection:
        """Return the verified child with its base reward: confidence × increase × match × clarity."""
        if isinstance(child, Rejection):
            return child
        if _is_restatement(child, request.parent):
            return Rejection(RejectionReason.DUPLICATE)
        child = await self._verifier.verify_claim(child)
        if isinstance(child, Rejection):
            return child
        solvability, rankings = await asyncio.gather(
            self._judge.assess_solvability(child), self._ranker.rank_statements((*child.chain, child.statement))
        )
        if solvability is None or rankings is None:
            return Rejection(RejectionReason.UNVERIFIED)
        parent_ranking, child_ranking = rankings[-2:]
        if child_ranking.group < parent_ranking.group:
            return Rejection(RejectionReason.WRONG_DIRECTION)
        # The rank decides whether the child is harder, and the ratings decide by how much, up to a ratio of 2.
        difficulty_ratio = max(1.0, child_ranking.difficulty / max(parent_ranking.difficulty, 0.01))
        is_harder = child_ranking.group > parent_ranking.group
        increase_factor = (1 + min(1.0, math.log2(difficulty_ratio))) / 2 if is_harder else 0.0
        child_difficulty = (request.parent.difficulty or parent_ranking.difficulty) * difficulty_ratio
        match_factor = (
            (1 + compute_pacing_gain(child_difficulty, request.difficulty)) / 2 if request.difficulty else 1.0
        )
        return child, solvability.confidence * increase_factor * match_factor * _compute_clarity(child, request.parent)

    def _apply_diversity_and_gain(self, child: Problem, base_reward: float) -> float | None:
        """Return the final reward, and add `child` to the recent statements."""
        similarity = max(
            (
                float(embed_statement(child.statement) @ embed_statement(statement))
                for statement in self._recent_statements
            ),
            default=0.0,
        )
        self._recent_statements.append(child.statement)
        if similarity >= _DUPLICATE_SIMILARITY:
            return _PENALTIES[RejectionReason.DUPLICATE]
        gain = self._gain_estimator(child) if self._gain_estimator and base_reward else 0.0
        return base_reward * (1 - max(0.0, similarity) ** 2) * (1 + gain)


def _is_restatement(child: Problem, parent: Problem) -> bool:
    """Return whether `child` only restates an earlier problem.

    A restatement repeats a problem in `child.chain` with other numbers, or adds text to `parent` and keeps its answer.
    This check does not use the ranker, which can mistake a longer statement for a harder one.
    """
    embedding = embed_statement(child.statement)
    if any(embedding @ embed_statement(statement) >= _DUPLICATE_SIMILARITY for statement in child.chain):
        return True
    parent_bigrams, child_bigrams = (set(pairwise(_split_words(problem))) for problem in (parent, child))
    shared_count = len(parent_bigrams & child_bigrams)
    return child.answer == parent.answer and shared_count >= _RESTATEMENT_BIGRAM_OVERLAP * len(parent_bigrams)


def _compute_clarity(child: Problem, parent: Problem) -> float:
    """Return 1, or less if the statement of `child` is repetitive or over twice as long as that of `parent`."""
    words = _split_words(child)
    length_factor = max(_PENALTY_FREE_WORD_COUNT, 2 * len(_split_words(parent))) / (len(words) + 1)
    repetition_factor = (len(set(pairwise(words))) + 1) / (len(words) + 1) / _MIN_DISTINCT_BIGRAM_SHARE
    return (min(1.0, length_factor) * min(1.0, repetition_factor)) ** 2


def _split_words(problem: Problem) -> list[str]:
    return _WORD.findall(problem.statement.lower())
