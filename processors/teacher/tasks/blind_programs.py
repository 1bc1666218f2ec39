"""Programs that the solver writes from rendered statements alone, and their comparison with a task's answers."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import chain

from ....schemas.outcomes import Rejection, RejectionReason
from ....schemas.protocols import Model, Sandbox
from ...exact.tasks.protocol import Instance
from ..completions import build_completion_request
from ..prompt_templates import PromptTemplates, render_messages
from ..reply_parsing import extract_code_section, extract_section, get_finished_text, wrap_in_tag
from .execution import run_solver
from .samples import REQUIRED_COMPLEXITY, Samples
from .wording import extract_phrases, select_examples

_MAX_ATTEMPTS = 2  # only an inconclusive program is replaced; a second opinion on a disagreement would weaken the check
_MAX_TIMEOUT_COUNT = 3
_MIN_CONFIRMED_SHARE = 0.75
_MIN_BRUTE_FORCE_COUNT = 20
_EXAMPLE_INTERVAL = 3  # in complexities


@dataclass(frozen=True)
class BlindProgram:
    source: str
    phrases: Set[str]  # of the statements that its author saw
    confirmed_counts: Sequence[int]  # by complexity, up to the last one at which it confirmed most instances


async def confirm_instance(source: str, phrases: Set[str], instance: Instance, sandbox: Sandbox) -> Rejection | None:
    """Return None if the blind program `source` computes the answer of `instance`, and `REFUTED` for another answer."""
    if not extract_phrases(instance.statement) <= phrases:
        return Rejection(RejectionReason.UNVERIFIED, "the author of the blind program did not see this wording")
    answer = await run_solver(source, instance.statement, sandbox)
    if isinstance(answer, Rejection):
        return answer
    if answer != instance.answer:
        detail = f"the task answers {instance.answer} and a blind program {answer} to: {instance.statement}"
        return Rejection(RejectionReason.REFUTED, detail)
    return None


class BlindProgramChecker:
    """Requests programs from `solver`, which sees neither the task's code nor any answer."""

    def __init__(self, templates: PromptTemplates, solver: Model, sandbox: Sandbox) -> None:
        self._templates = templates
        self._solver = solver
        self._sandbox = sandbox

    async def check_brute_force(self, samples: Samples) -> BlindProgram | Rejection:
        """Return a brute force that agrees on many small instances and disagrees on none."""
        small_samples = samples[: REQUIRED_COMPLEXITY + 1]
        return await self._check_program("brute_force", small_samples, 0, _MIN_BRUTE_FORCE_COUNT)

    async def check_efficient_program(self, samples: Samples) -> BlindProgram | Rejection:
        """Return a program that agrees up to at least `REQUIRED_COMPLEXITY`, and disagrees at no complexity."""
        return await self._check_program("efficient", samples, REQUIRED_COMPLEXITY, 0)

    async def _check_program(
        self, kind: str, samples: Samples, min_complexity: int, min_count: int
    ) -> BlindProgram | Rejection:
        required_examples = (instances[0].statement for instances in samples[::-_EXAMPLE_INTERVAL][::-1])
        examples = select_examples(required_examples, [instance.statement for instance in chain(*samples)])
        problems = "\n".join(wrap_in_tag("problem", statement) for statement in examples)
        template = f"{self._templates[f'task_{kind}']}\n{self._templates['task_blind_program']}"
        messages, phrases = render_messages(template, problems=problems), extract_phrases(*examples)
        description, detail = f"the {kind.replace('_', '-')} program", ""
        for attempt in range(_MAX_ATTEMPTS):
            (completion,) = await self._solver.complete(build_completion_request(self._solver, messages, attempt))
            text = get_finished_text(completion)
            source, flaw = extract_code_section(text, "program"), extract_section(text, "missing")
            if "solve" not in source:
                if flaw:
                    return Rejection(RejectionReason.UNSOLVABLE, f"the author of {description} objects: {flaw[:500]}")
                detail = "the reply has no program"
                continue
            counts, failure = await self._run_samples(source, phrases, samples)
            if failure and failure.reason == RejectionReason.REFUTED:
                return Rejection(failure.reason, f"{description} disagrees: {failure.detail}")
            if len(counts) > min_complexity and sum(counts) >= min_count:
                return BlindProgram(source, phrases, counts)
            detail = f"it confirmed only {sum(counts)} instances" + (f"; {failure.detail}" if failure else "")
        return Rejection(RejectionReason.UNVERIFIED, f"{description} is inconclusive: {detail}")

    async def _run_samples(
        self, source: str, phrases: Set[str], samples: Samples
    ) -> tuple[list[int], Rejection | None]:
        """Return `BlindProgram.confirmed_counts`, and a disagreement or else the last failure.

        The complexities above an unconfirmed one are still run, since a disagreement there also refutes the task.
        """
        counts, last_failure, timeout_count = [], None, 0
        for complexity, instances in enumerate(samples):
            count = 0
            for instance in instances:
                if timeout_count >= _MAX_TIMEOUT_COUNT:
                    break
                failure = await confirm_instance(source, phrases, instance, self._sandbox)
                if failure and failure.reason == RejectionReason.REFUTED:
                    return counts, failure
                count += failure is None
                timeout_count += failure is not None and failure.reason == RejectionReason.TOO_LARGE
                last_failure = failure or last_failure
            if len(counts) == complexity and count >= _MIN_CONFIRMED_SHARE * len(instances):
                counts.append(count)
        return counts, last_failure
