"""The targets of benchmarks/fuzz.py. Each passes arbitrary bytes to parsers that must never raise."""

import asyncio
import contextlib
import json
from collections.abc import Callable
from datetime import UTC, datetime
from importlib import resources
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from funicular.infra.lake.columns import to_arrow
from funicular.infra.lake.rows import build_attempt_rows, build_diagnosis_row, build_problem_row
from funicular.infra.models.backend import BackendRequest
from funicular.infra.models.normalization import normalize_completion
from funicular.infra.models.remote.chat_responses import parse_completions
from funicular.infra.simulation.teacher import SimulatedTeacher
from funicular.processors import exact, router
from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.processors.code import extract_program
from funicular.processors.grader import grade
from funicular.processors.screening import Screen
from funicular.processors.steering import RequestPlanner
from funicular.processors.teacher import format_checks, judge, ranking, writing
from funicular.schemas import events
from funicular.schemas.outcomes import Attempt, Diagnosis, Rejection, RejectionReason, Usage, Verdict
from funicular.schemas.problem import Engine, Evidence, Problem, Route
from funicular.schemas.protocols import Message
from funicular.schemas.settings import Settings
from funicular.schemas.tables import RejectRow
from funicular.schemas.text import sanitize_text
from harness.teacher import CODE_SEED, SEED, create_request, create_teacher

FIELD_SEPARATOR = "\x1e"


class FuzzTarget(NamedTuple):
    process_input: Callable[[bytes], None]
    create_corpus: Callable[[], list[str]]  # the initial inputs, which the fuzzer mutates


def split_fields(data, field_count):
    """Decode `data` into exactly `field_count` texts, padding with empty ones."""
    return (sanitize_text(data.decode(errors="replace")).split(FIELD_SEPARATOR) + [""] * field_count)[:field_count]


def grade_response(data):
    reference, response, question = split_fields(data, 3)
    grade(reference, response, question or None)


def rewrite_seed(data):
    """Parse `data` as a seed and, if the exact engine derives a graph from it, rewrite it with a random agent."""
    answer, solution, statement = split_fields(data, 3)
    seed = exact.read_seed(Problem.create_seed(statement, answer, solution=solution))
    if seed.graph:
        agent = Random(data).choice(list(BUILTIN_AGENTS.values()))
        request = events.RewriteRequest(id=seed.id, agent=agent.name, engine=Engine.EXACT, parent=seed)
        events.encode_event(exact.rewrite_problem(agent, request))


def parse_model_output(data):
    """Parse `data` as the body of a server's response, and as the text of each kind of completion."""
    with contextlib.suppress(ValueError):
        request = BackendRequest(messages=(Message("user", "?"),), seed=0, n=2, temperature=1, max_tokens=9)
        events.encode_event([normalize_completion(completion) for completion in parse_completions(data, request)])
    (text,) = split_fields(data, 1)
    extract_program(text)
    judge._parse_solvability(text)
    ranking._parse_rankings(text, 2)
    for parent in (SEED, CODE_SEED):
        child = writing._parse_child(text, create_request("increase", parent))
        if isinstance(child, Problem):
            format_checks.check_format(child)


def process_event(data):
    """Decode `data` as each event type, and run the logic of the single-worker stages: sink, steer and screen."""
    now = datetime.now(UTC)
    for event_type in dict.fromkeys(events.EVENT_TYPES.values()):
        try:
            event = events.decode_event(data, event_type)
        except events.InvalidEventError:
            continue
        if isinstance(event, events.CuratedEvent):
            to_arrow([build_problem_row(event, now)])
            to_arrow([build_diagnosis_row(event, "", now)])
            if attempt_rows := build_attempt_rows(event, "", now):
                to_arrow(attempt_rows)
            router.select_mistake(event.attempts)
            plan_requests(create_commit_event(event))
        elif isinstance(event, events.RejectedEvent):
            to_arrow([RejectRow.from_event(event, now)])
        elif isinstance(event, events.CommitEvent):
            plan_requests(event)
        elif isinstance(event, events.Candidate):
            Screen(Settings().screening).check_problem(event.problem)


def create_commit_event(curated_event):
    stored_problem = events.StoredProblem(problem=curated_event.problem, diagnosis=curated_event.diagnosis)
    return events.CommitEvent(stored=(stored_problem,))


def plan_requests(commit_event):
    planner = RequestPlanner(Settings(), BUILTIN_AGENTS, True, "")
    planner.record_commit(commit_event)
    for engine in Engine:
        events.encode_event(planner.create_request(engine))


def create_seed_corpus():
    paths = (resources.files("funicular.infra") / "starter").iterdir()
    rows = [json.loads(line) for path in paths for line in path.read_text().splitlines()]
    return [FIELD_SEPARATOR.join((row["answer"], row["solution"], row["question"])) for row in rows]


class RecordingTeacher:
    """A simulated teacher model that records the text of its completions."""

    name = "recording"

    def __init__(self):
        self.texts = []

    async def complete(self, request):
        completions = await SimulatedTeacher().complete(request)
        self.texts += [completion.text for completion in completions]
        return completions


async def record_teacher_completions():
    model = RecordingTeacher()
    teacher = create_teacher(model, None)
    for parent in (SEED, CODE_SEED):
        child = await teacher.writer.write_child(create_request("increase", parent))
        await teacher.ranker.rank_problem(child, parent)
        await teacher.judge.assess_solvability(child)
    return model.texts


def create_model_output_corpus():
    choice = {"message": {"content": "<think>a</think>b", "reasoning": "c"}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 2}
    body = {"choices": [choice | {"logprobs": {"content": [{"logprob": -0.5}]}}, choice], "usage": usage}
    program = "```python\ndef f(x):\n    return x\nprint(f(1))\n```"
    return [*asyncio.run(record_teacher_completions()), json.dumps(body), program]


def create_event_corpus():
    seed = Problem.create_seed("What is 3 - 1?", "2", graph="{}")
    child = seed.create_child(
        "reduce", Engine.EXACT, "What is 2 - 1?", "1", solution="It is 1.", evidence=Evidence.DERIVED, graph="{}"
    )
    child = replace(child.with_difficulty(0.5), origin="request")
    curated_event = events.CuratedEvent(
        problem=child,
        diagnosis=Diagnosis(route=Route.DOWN, pass_rate=0.0, attempts=2, checkpoint="base", pool=child.pool),
        attempts=(Attempt(response="It is 2.", verdict=Verdict.WRONG),) * 2,
        usage=(Usage(stage="solve", role="student", calls=1, prompt_tokens=10, completion_tokens=5),),
    )
    examples = [
        curated_event,
        create_commit_event(curated_event),
        events.Candidate(problem=child),
        events.RejectedEvent.from_problem(child, "", Rejection(RejectionReason.HOLDOUT)),
    ]
    return [events.encode_event(event).decode() for event in examples]


TARGETS = {
    "answers": FuzzTarget(grade_response, create_seed_corpus),
    "steps": FuzzTarget(rewrite_seed, create_seed_corpus),
    "replies": FuzzTarget(parse_model_output, create_model_output_corpus),
    "events": FuzzTarget(process_event, create_event_corpus),
}
