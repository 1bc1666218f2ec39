"""The judge role, which assesses statements and attempts. A reply that cannot be parsed never counts as a verdict."""

import re

from msgspec import Struct

from ...schemas.outcomes import Rejection, RejectionReason, Verdict
from ...schemas.problem import Domain, Problem
from ...schemas.protocols import Model
from ...schemas.settings.teaching import TeachingSettings
from ..text.reasoning import strip_think_block
from .completions import request_parsed_reply
from .contests.formatting import describe_tests
from .prompt_templates import PromptTemplates, render_messages
from .reply_parsing import escape_tags, extract_section, extract_word_section

_MAX_DETAIL_CHARS = 500
_SOLVABILITY_VERDICTS = {"solvable": Verdict.CORRECT, "unsolvable": Verdict.WRONG, "unsure": Verdict.UNKNOWN}
_ANSWER_VERDICTS = {"same": Verdict.CORRECT, "different": Verdict.WRONG, "unsure": Verdict.UNKNOWN}
_REASONING_VERDICTS = {"sound": Verdict.CORRECT, "unsound": Verdict.WRONG, "unsure": Verdict.UNKNOWN}


class Solvability(Struct, frozen=True):
    """The judge's assessment of whether a statement is well posed."""

    verdict: Verdict
    confidence: float
    reason: str
    missing_information: str


class Judge:
    """Sends the judging prompts to `model`. If `model` is None, no assessment is available."""

    def __init__(self, settings: TeachingSettings, model: Model | None) -> None:
        self._settings = settings
        self._templates = PromptTemplates(settings.prompts)
        self._model = model

    async def assess_solvability(self, problem: Problem) -> Solvability | None:
        """Return the judge's assessment of `problem`, or None if it gives no usable reply.

        The judge never sees the claimed answer. It does see the tests of a code problem, since they may require more
        than the statement says.
        """
        messages = render_messages(
            self._templates[f"solvable_{problem.domain}"],
            statement=escape_tags(problem.statement),
            tests=escape_tags(describe_tests(problem.tests or "")),
        )
        return await request_parsed_reply(self._model, messages, _parse_solvability, self._settings.tries)

    async def check_solvable(self, problem: Problem) -> Rejection | None:
        """Return a rejection unless the judge finds `problem` solvable with at least `min_confidence`."""
        solvability = await self.assess_solvability(problem)
        if solvability is None:
            return Rejection(RejectionReason.UNVERIFIED, "the judge gave no usable reply")
        detail = solvability.reason
        if solvability.missing_information.lower().strip(". ") not in ("", "nothing", "none"):
            detail += f" Missing: {solvability.missing_information}"
        detail = detail[:_MAX_DETAIL_CHARS]
        if solvability.verdict == Verdict.UNKNOWN or solvability.confidence < self._settings.min_confidence:
            return Rejection(RejectionReason.UNVERIFIED, f"the judge is unsure: {detail}")
        return Rejection(RejectionReason.UNSOLVABLE, detail) if solvability.verdict == Verdict.WRONG else None

    async def grade_answer(self, problem: Problem, response: str) -> Verdict:
        """Return whether `response`, which the grader could not decide, ends in `problem.answer`.

        The verdict on a code problem is always `UNKNOWN`, since only its tests can show that a program is correct.
        """
        if problem.domain == Domain.CODE:
            return Verdict.UNKNOWN
        return await self._request_verdict("judge_answer", _ANSWER_VERDICTS, problem, response)

    async def grade_reasoning(self, problem: Problem, response: str) -> Verdict:
        """Return whether the reasoning in `response` is valid, given that its final answer is correct."""
        return await self._request_verdict("judge_reasoning", _REASONING_VERDICTS, problem, response)

    async def _request_verdict(
        self, template_name: str, verdicts_by_word: dict[str, Verdict], problem: Problem, response: str
    ) -> Verdict:
        def parse_verdict(text: str) -> Verdict | None:
            return verdicts_by_word.get(extract_word_section(text, "verdict"))

        messages = render_messages(
            self._templates[template_name],
            statement=escape_tags(problem.statement),
            reference=escape_tags(problem.answer),
            response=escape_tags(strip_think_block(response).strip()),
        )
        return await request_parsed_reply(self._model, messages, parse_verdict, self._settings.tries) or Verdict.UNKNOWN


def _parse_solvability(text: str) -> Solvability | None:
    verdict = _SOLVABILITY_VERDICTS.get(extract_word_section(text, "verdict"))
    match = re.fullmatch(r"(\d*\.?\d+) ?(%?)", extract_word_section(text, "confidence")[:20])
    if verdict is None or match is None:
        return None
    confidence = float(match[1]) / (100 if match[2] else 1)
    if confidence > 1:
        return None
    return Solvability(verdict, confidence, extract_section(text, "reason"), extract_section(text, "missing"))
