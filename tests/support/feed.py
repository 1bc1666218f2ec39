"""Factories for the feed's events, and rollouts for its HTTP interface."""

from funicular.processors.router import diagnose_attempts
from funicular.schemas.events import AttemptedEvent, Candidate, CuratedEvent, RolloutGroup
from funicular.schemas.outcomes import Attempt, Verdict
from funicular.schemas.settings.pipeline import SolveSettings
from funicular.schemas.text import compute_hash

GROUP_SIZE = 4


def create_group_part(problem, indexes, step=1, passing_indexes=(0,), **fields):
    """Return the rollouts of `problem` at `step` that have `indexes`, which determine their ids and verdicts."""
    attempts = tuple(
        Attempt(response=f"Rollout {index}", verdict=Verdict.CORRECT if index in passing_indexes else Verdict.WRONG)
        for index in indexes
    )
    attempt_ids = tuple(compute_hash(problem.id, step, index) for index in indexes)
    return AttemptedEvent(
        candidate=Candidate(problem=problem),
        checkpoint=f"trainer-step-{step}",
        attempts=attempts,
        group=RolloutGroup(attempt_ids=attempt_ids, step=step, age_s=2.0),
        **fields,
    )


def create_curated_group(problem, indexes, step=1, passing_indexes=(0,), **fields):
    event = create_group_part(problem, indexes, step, passing_indexes)
    diagnosis = diagnose_attempts(event, SolveSettings())
    return CuratedEvent(problem=problem, diagnosis=diagnosis, attempts=event.attempts, group=event.group, **fields)


def build_rollouts(problems, pass_count=2, prefix=""):
    """Return a group for each of the served `problems`, of which the first `pass_count` rollouts are correct."""
    return [
        {"id": problem["id"], "completion": f"{prefix}Try {index}.\n\n{_format_answer(problem, index < pass_count)}"}
        for problem in problems
        for index in range(GROUP_SIZE)
    ]


def _format_answer(problem, is_correct):
    if problem["answer"].startswith("def "):
        return f"```python\n{problem['answer'] if is_correct else 'pass'}\n```"
    return f"The answer is $\\boxed{{{problem['answer'] if is_correct else -987654}}}$."
