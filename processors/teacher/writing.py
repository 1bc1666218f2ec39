"""The teacher role: builds the prompt for a rewrite request, and parses the reply into an unverified child."""

from collections.abc import Mapping
from random import Random

from msgspec.structs import replace

from ...schemas.agents import AgentSpec
from ...schemas.contest import is_contest
from ...schemas.errors import UserError
from ...schemas.events import RewriteRequest
from ...schemas.outcomes import Rejection, RejectionReason
from ...schemas.problem import Domain, Engine, Problem, Strategy, Subject, compute_level
from ...schemas.protocols import FinishReason, Model
from ...schemas.settings.teaching import TeachingSettings
from ...schemas.text import compute_hash, compute_problem_id, derive_random_seed
from ..grader import final_answer
from ..text.reasoning import strip_think_block
from .completions import build_completion_request
from .contests.parsing import parse_contest_child
from .examples import build_agent_prompt, get_worked_solution, select_similar_problems
from .prompt_templates import PromptTemplates, fill_slots, get_prompt_suffix, render_messages
from .reply_parsing import extract_code_section, extract_section, get_finished_text, wrap_in_tag

_MAX_EXCERPT_CHARS = 3_000
_MAX_SOLUTION_CHARS = 2_000
_MAX_SIMILAR_SOLUTION_CHARS = 600
_EMPTY_REPLY_DETAILS = {
    FinishReason.STOP: "the teacher's reply was empty",
    FinishReason.LENGTH: "the teacher's reply reached the token limit",
    FinishReason.FAILED: "the teacher's server rejected or aborted the request",
}


class Writer:
    """Runs the agents in `agents` on the `teacher` model."""

    def __init__(self, settings: TeachingSettings, agents: Mapping[str, AgentSpec], teacher: Model | None) -> None:
        self._settings = settings
        self._templates = PromptTemplates(settings.prompts)
        self._agents = agents
        self._teacher = teacher

    async def write_child(self, request: RewriteRequest, strategy: Strategy | None = None) -> Problem | Rejection:
        """Return an unverified child of `request.parent`.

        Only an agent that extends a chain uses `strategy`. If it is None, one is derived from `request.id`.
        """
        teacher, parent = self._teacher, request.parent
        if teacher is None:
            return Rejection(RejectionReason.NO_REWRITE, "no teacher model is configured")
        agent = self._agents.get(request.agent)
        if agent is None or Engine.MODEL not in agent.engines:
            raise UserError(f"the teacher has no agent named {request.agent}; name its plug-in in teaching.plugins")
        chain = (*parent.chain, parent.statement) if agent.extends_chain else ()
        strategy = (strategy or self._choose_strategy(request)) if agent.extends_chain else None
        strategy_text = self._templates[f"strategies/{strategy}"] if strategy else ""
        template = self._build_template(agent, parent)

        messages = render_messages(template, brief=self._build_request_text(request, chain[:-1], strategy_text))
        completion_request = replace(
            build_completion_request(teacher, messages, request.id),
            thinking_budget=self._get_thinking_budget(len(chain)),
        )
        (completion,) = await teacher.complete(completion_request)
        text = get_finished_text(completion)
        if not text:
            return Rejection(RejectionReason.CUT_OFF, _EMPTY_REPLY_DETAILS[completion.finish])

        child = _parse_child(text, request)
        if isinstance(child, Rejection):
            return child
        if child.id in (parent.id, *parent.ancestors, *map(compute_problem_id, chain)):
            return Rejection(RejectionReason.DUPLICATE, "the teacher repeated the parent or one of its ancestors")
        if " ".join(child.statement.split()) in " ".join(template.split()):
            return Rejection(RejectionReason.MALFORMED, "the teacher copied the prompt's example")
        # If `request.subject` differs from the parent's, the child has `Subject.OTHER` until the ranker classifies it.
        changes_subject = parent.domain == Domain.MATH and request.subject not in (None, parent.subject)
        return replace(
            child,
            subject=Subject.OTHER if changes_subject else child.subject,
            source=teacher.name,
            prompt_version=compute_hash(template, strategy_text)[:12],
            chain=chain,
            strategy=strategy and strategy.value,
            pool=agent.pool,
        )

    def _build_template(self, agent: AgentSpec, parent: Problem) -> str:
        suffix = get_prompt_suffix(parent)
        task = (
            build_agent_prompt(self._templates, f"{agent.name}_{suffix}", parent) if agent.task is None else agent.task
        )
        return "\n\n".join((self._templates[f"write_{suffix}"], task, self._templates["request"]))

    def _choose_strategy(self, request: RewriteRequest) -> Strategy:
        """Return a strategy other than the parent's, unless that is the only one configured."""
        strategies = self._settings.strategies
        other_strategies = [strategy for strategy in strategies if strategy != request.parent.strategy]
        return Random(derive_random_seed("strategy", request.id)).choice(other_strategies or strategies)

    def _get_thinking_budget(self, chain_round: int) -> int | None:
        budgets = self._settings.thinking_by_round[:chain_round]
        return budgets[-1] if budgets else None

    def _build_request_text(self, request: RewriteRequest, earlier_rounds: tuple[str, ...], strategy_text: str) -> str:
        """Return the end of the prompt. The parts that sibling requests share come first, for prefix caching."""
        parent = request.parent
        parts = [wrap_in_tag("earlier", statement) for statement in earlier_rounds]
        parts.append(wrap_in_tag("original", parent.statement))
        if parent.answer:  # a contest seed may have no reference program
            parts.append(wrap_in_tag("reference", _truncate_middle(parent.answer)))
        if solution := get_worked_solution(parent):
            parts.append(wrap_in_tag("solution", _truncate_middle(solution, _MAX_SOLUTION_CHARS)))
        if request.failed_attempt and (attempt := strip_think_block(request.failed_attempt).strip()):
            parts.append(wrap_in_tag("attempt", _truncate_middle(attempt)))
        parts += map(_format_similar_problem, select_similar_problems(request))
        if request.subject and parent.domain == Domain.MATH:
            parts.append(fill_slots(self._templates["wish_subject"], subject=request.subject.replace("_", " ")))
        if request.difficulty:
            parts.append(fill_slots(self._templates["wish_level"], level=str(compute_level(request.difficulty))))
        return "\n".join(filter(None, (*parts, strategy_text)))


def _format_similar_problem(problem: Problem) -> str:
    text = _truncate_middle(problem.statement)
    if solution := get_worked_solution(problem):
        text += f"\nSolution: {_truncate_middle(solution, _MAX_SIMILAR_SOLUTION_CHARS)}"
    return wrap_in_tag("similar", text)


def _truncate_middle(text: str, max_chars: int = _MAX_EXCERPT_CHARS) -> str:
    """Keep both ends of a long `text`, since the setup and the conclusion of an attempt show its error best."""
    end_chars = max_chars // 2
    return text if len(text) <= max_chars else f"{text[:end_chars]}\n[...]\n{text[-end_chars:]}"


def _parse_child(text: str, request: RewriteRequest) -> Problem | Rejection:
    if is_contest(request.parent.tests):
        return parse_contest_child(text, request)
    statement, program = extract_section(text, "statement"), extract_code_section(text, "program")
    if request.parent.domain == Domain.CODE:
        answer, tests = program, extract_code_section(text, "tests")
        required_sections = {"statement": statement, "program": program, "tests": tests}
        fields = {"tests": tests}
    else:
        answer = _strip_math_delimiters(extract_section(text, "answer"))
        required_sections = {"statement": statement, "answer": answer}
        fields = {"program": None if program.lower().strip(". ") in ("", "none") else program}
    if missing_tags := [f"<{tag}>" for tag, content in required_sections.items() if not content]:
        return Rejection(RejectionReason.MALFORMED, f"the teacher's reply has no {' or '.join(missing_tags)}")
    return request.parent.create_child(request.agent, Engine.MODEL, statement, answer, **fields)


def _strip_math_delimiters(answer: str) -> str:
    """Return `answer` without an enclosing box or pair of LaTeX math delimiters."""
    if "\\boxed" in answer:
        return final_answer(answer) or answer
    for opening_delimiter, closing_delimiter in (("$$", "$$"), ("$", "$"), ("\\(", "\\)"), ("\\[", "\\]")):
        if (
            answer.startswith(opening_delimiter)
            and answer.endswith(closing_delimiter)
            and answer.count(opening_delimiter) <= 2
        ):
            return answer.removeprefix(opening_delimiter).removesuffix(closing_delimiter).strip()
    return answer
