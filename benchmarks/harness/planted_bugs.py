"""Variants of correct tasks, each with one bug that a model plants without sight of the checks."""

import re

from msgspec.structs import replace

from funicular.processors.teacher.tasks.execution import run_generator
from funicular.schemas.outcomes import Rejection
from funicular.schemas.protocols import Message
from funicular.schemas.teacher_tasks import TaskDraft
from funicular.schemas.text import compute_hash

MAX_ATTEMPTS = 3
PROBE_SEEDS = range(5000, 5030)
BUG_KINDS = {
    "off_by_one": "an off-by-one error in the computation of the answer",
    "omitted_condition": "a statement that omits a condition on which the answer depends",
    "contradiction": "a statement that contradicts a condition which the computation uses",
    "high_complexity": "an error that appears only at high complexity, from about 6 up",
}
SYSTEM_PROMPT = """\
A task is Python that defines generate(complexity, rng), for a complexity from 0 to 10. It returns a maths problem's \
statement, its answer and the steps of its worked solution, or None to draw again.

Plant one bug of the given kind in the correct task below. Make it a realistic mistake that is hard to notice. The \
program must still run, and the answer must be wrong for the statement, or not determined by it, in some problems.

Reply with <bug>one sentence</bug> and one or more edits, each as <old>text that occurs exactly once in the \
program</old><new>its replacement</new>. The text inside the tags is taken verbatim."""
EDIT = re.compile(r"<old>(.*?)</old>\s*<new>(.*?)</new>", re.DOTALL)


async def plant_bug(trial, task, kind, index):
    """Return a variant of `task` that runs and has other output, with its description, or None after `MAX_ATTEMPTS`."""
    prompt = f"Kind of bug: {BUG_KINDS[kind]}\n<program>\n{task.program}\n</program>"
    for attempt in range(MAX_ATTEMPTS):
        messages = (Message("system", SYSTEM_PROMPT), Message("user", prompt))
        (reply,) = trial.relay.fetch_replies("plant", [compute_hash(task.name, index, attempt)[:10]], messages)
        program = apply_edits(task.program, reply)
        if program and await changes_problems(trial.sandbox, task, program):
            fields = {name: getattr(task, name) for name in TaskDraft.__struct_fields__}
            return replace(TaskDraft(**fields), program=program), reply.partition("</bug>")[0].removeprefix("<bug>")
        prompt += f"\nThis reply did not apply, crashed, or changed no statement or answer:\n{reply}"
    return None


def apply_edits(program, reply):
    for old, new in EDIT.findall(reply):
        if program.count(old) != 1:
            return None
        program = program.replace(old, new)
    return program


async def changes_problems(sandbox, task, program):
    """Return whether `program` changes a statement or an answer of `task` before it fails on any instance."""
    for seed in PROBE_SEEDS:
        for complexity in range(task.max_complexity + 1):
            original = await run_generator(task.program, complexity, seed, sandbox)
            if isinstance(original, Rejection):
                continue
            variant = await run_generator(program, complexity, seed, sandbox)
            if isinstance(variant, Rejection):
                return False
            if (variant.statement, variant.answer) != (original.statement, original.answer):
                return True
    return False
