"""Greedy replies of a real model, saved as they arrive so that an interrupted benchmark resumes."""

import asyncio
import json

from funicular.infra.models import ModelManager
from funicular.processors.grader import grade
from funicular.processors.student_prompt import build_student_messages
from funicular.schemas.outcomes import Verdict
from funicular.schemas.protocols import CompletionRequest, FinishReason
from funicular.schemas.settings import RoleSettings, Settings


def load_replies(path):
    """Return the replies in `path` by problem id."""
    lines = path.read_text().splitlines() if path.exists() else []
    return {row["id"]: row for row in map(json.loads, lines)}


async def collect_replies(problems, model_spec, path, max_tokens):
    """Append to `path` a reply to each of `problems` that has none."""
    saved_replies = load_replies(path)
    pending_problems = [problem for problem in problems if problem.id not in saved_replies]
    if not pending_problems:
        return
    settings = Settings(student=RoleSettings(model=model_spec, temperature=0, max_tokens=max_tokens))
    async with ModelManager(settings) as models:
        model = await models.open_model("student")
        queue = iter(pending_problems)

        async def run_worker():
            for problem in queue:
                request = CompletionRequest(messages=build_student_messages(problem.statement, "math"), seed=0)
                (completion,) = await model.complete(request)
                reply = {"id": problem.id, "text": completion.text, "finish": completion.finish}
                with path.open("a") as file:
                    print(json.dumps(reply), file=file)

        await asyncio.gather(*(run_worker() for _ in range(model.concurrency)))


def is_correct(problem, reply):
    if reply["finish"] != FinishReason.STOP:
        return False
    return grade(problem.answer, reply["text"], problem.statement) is Verdict.CORRECT
