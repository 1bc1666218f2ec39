"""The teacher's request for a task, and the task's first row, which carries the draft through the pipeline."""

import re

import msgspec
from msgspec.structs import replace

from ....schemas.events import RewriteRequest
from ....schemas.outcomes import Rejection, RejectionReason
from ....schemas.problem import Agent, Engine, Problem, Subject
from ....schemas.protocols import Model, Sandbox
from ....schemas.settings.teaching import TeachingSettings
from ....schemas.teacher_tasks import NAME_PREFIX, WRITE_TASK_STRATEGY, TaskDraft
from ....schemas.text import MAX_SOLUTION_CHARS, compute_hash
from ...agents.registry import BUILTIN_AGENTS
from ...exact.tasks.engine import create_child
from ...exact.tasks.problems import TaskGraph
from ...exact.worked_solution import get_solution_text
from ..completions import build_completion_request
from ..prompt_templates import PromptTemplates, render_messages
from ..reply_parsing import extract_code_section, extract_section, extract_word_section, get_finished_text, wrap_in_tag
from .execution import run_generator
from .instance_checks import check_instance
from .rows import describe_task
from .samples import REQUIRED_COMPLEXITY

FIRST_ROW_SEED = 0  # one of the seeds that admission samples

_MAX_EXCERPT_CHARS = 1_200
_MAX_NAME_CHARS = 40
_MAX_DESCRIPTION_CHARS = 200
_MIN_LEVEL, _MAX_LEVEL = 0.1, 9.9


class TaskWriter:
    def __init__(self, settings: TeachingSettings, teacher: Model, sandbox: Sandbox) -> None:
        self._template = PromptTemplates(settings.prompts)["task_write"]
        self._teacher = teacher
        self._sandbox = sandbox

    async def write_task(self, request: RewriteRequest) -> Problem | Rejection:
        """Return the unverified first row of a new task. `decode_draft` reads the task from it."""
        parent = request.parent
        parts = [wrap_in_tag("original", parent.statement), wrap_in_tag("reference", parent.answer)]
        if solution := get_solution_text(parent):
            parts.append(wrap_in_tag("solution", solution[:_MAX_EXCERPT_CHARS]))
        messages = render_messages(self._template, brief="\n".join(parts))
        (completion,) = await self._teacher.complete(build_completion_request(self._teacher, messages, request.id))
        if not (text := get_finished_text(completion)):
            return Rejection(RejectionReason.CUT_OFF, "the teacher's task was empty or unfinished")
        draft = parse_draft(text, parent.subject)
        return draft if isinstance(draft, Rejection) else await self._create_first_row(draft, request)

    async def _create_first_row(self, draft: TaskDraft, request: RewriteRequest) -> Problem | Rejection:
        task, parent = describe_task(draft), request.parent
        complexity = 0
        if request.agent != Agent.REDUCE and parent.difficulty:
            complexity = min(REQUIRED_COMPLEXITY, task.find_complexity(parent.difficulty))
        instance = await run_generator(draft.program, complexity, FIRST_ROW_SEED, self._sandbox)
        if isinstance(instance, Rejection):
            return instance
        graph = TaskGraph(task.name, complexity, FIRST_ROW_SEED)
        return check_instance(instance) or replace(
            create_child(request.agent, WRITE_TASK_STRATEGY, task, graph, instance, parent),
            origin=request.id,
            engine=Engine.MODEL,
            pool=BUILTIN_AGENTS[request.agent].pool,
            evidence=None,
            source=self._teacher.name,
            program=msgspec.json.encode(draft).decode(),
            prompt_version=compute_hash(self._template)[:12],
        )


def decode_draft(first_row: Problem) -> TaskDraft:
    return msgspec.json.decode(first_row.program or "", type=TaskDraft)


def parse_draft(text: str, default_subject: Subject) -> TaskDraft | Rejection:
    """Parse the teacher's reply. The name ends in a hash of the program, so one name never has two programs."""
    program = extract_code_section(text, "program")
    if program.lower().strip(". ") == "none":
        return Rejection(RejectionReason.NO_REWRITE, "the teacher found no task in the parent")
    levels = [float(level) for level in re.findall(r"\d{1,2}(?:\.\d+)?", extract_section(text, "levels"))]
    if "generate" not in program or len(levels) != 2:
        return Rejection(RejectionReason.MALFORMED, "the teacher's task needs a <program> and two <levels>")
    min_level, max_level = (min(_MAX_LEVEL, max(_MIN_LEVEL, level)) for level in levels)
    if min_level >= max_level:
        return Rejection(RejectionReason.TRIVIAL_TASK, f"the levels {min_level} and {max_level} do not increase")
    if len(program) > MAX_SOLUTION_CHARS:
        return Rejection(RejectionReason.TOO_LARGE, f"the task's program exceeds {MAX_SOLUTION_CHARS:,} characters")
    words = re.findall(r"[a-z0-9]+", extract_word_section(text, "name")[:_MAX_NAME_CHARS])
    subject = extract_word_section(text, "subject").replace(" ", "_")
    return TaskDraft(
        name=NAME_PREFIX + "_".join([*words, compute_hash(program)[:8]]),
        subject=Subject(subject) if subject in set(Subject) - {Subject.PROGRAMMING} else default_subject,
        description=re.sub(r"[\s\x00-\x1f]+", " ", extract_section(text, "plan"))[:_MAX_DESCRIPTION_CHARS],
        min_level=min_level,
        max_level=max_level,
        program=program,
    )
