"""Sample the student's attempts at a problem until its route is decided."""

from collections import Counter
from collections.abc import Iterable

from ..schemas.checkpoint_labels import build_checkpoint_label
from ..schemas.outcomes import Attempt, Verdict
from ..schemas.problem import Problem
from ..schemas.protocols import CompletionRequest, Model, Sandbox
from ..schemas.settings.pipeline import SolveSettings
from ..schemas.settings.prompt import PromptSettings
from ..schemas.text import derive_random_seed
from .attempt_grading import grade_attempt
from .student_prompt import build_student_messages


def count_required_samples(verdicts: Iterable[Verdict], settings: SolveSettings) -> int:
    """Return the minimum number of further samples that could decide the route, or 0 to stop sampling."""
    verdict_counts = Counter(verdicts)
    if settings.attempts is not None:
        return settings.attempts - verdict_counts.total()
    pass_count, failure_count = verdict_counts[Verdict.CORRECT], verdict_counts[Verdict.WRONG]
    if (
        verdict_counts[Verdict.UNKNOWN] - pass_count - failure_count >= settings.lead
    ):  # further attempts are unlikely to be gradable
        return 0
    margin, remaining_count = abs(pass_count - failure_count), settings.max_attempts - verdict_counts.total()
    return 0 if margin > remaining_count else max(0, min(settings.lead - margin, remaining_count))


async def sample_attempts(
    problem: Problem, student: Model, sandbox: Sandbox, settings: SolveSettings, prompt: PromptSettings
) -> tuple[str, tuple[Attempt, ...]]:
    """Return the student's checkpoint label and its attempts. Sampling restarts if the checkpoint changes."""
    messages = build_student_messages(problem.statement, problem.domain, prompt)
    checkpoint, attempts = student.name, list[Attempt]()
    while sample_count := count_required_samples((attempt.verdict for attempt in attempts), settings):
        seed = derive_random_seed(problem.id, checkpoint, len(attempts))
        completions = await student.complete(
            CompletionRequest(messages=messages, seed=seed, n=sample_count, logprobs=settings.logprobs)
        )
        if student.name != checkpoint:
            checkpoint, attempts = student.name, []
        else:
            attempts += [await grade_attempt(problem, completion, sandbox) for completion in completions]
    return build_checkpoint_label(checkpoint, prompt), tuple(attempts)
