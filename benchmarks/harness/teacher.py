"""Seeds, fake models and factory functions for tests and benchmarks of the model teacher."""

from dataclasses import dataclass
from functools import partial

from funicular.infra.simulation.teacher import SimulatedTeacher
from funicular.processors.agents.registry import load_agents
from funicular.processors.teacher import ClaimVerifier, Judge, Ranker, Writer
from funicular.schemas.events import RewriteRequest
from funicular.schemas.problem import Domain, Engine, Problem
from funicular.schemas.protocols import Completion
from funicular.schemas.settings import TEACHER_ROLES, TeachingSettings

SEED = Problem.create_seed(
    "A shelf holds 14 jars, and 9 more are put beside them. How many jars are there?", "23"
).with_difficulty(1.5)
CODE_SEED = Problem.create_seed(
    "Write `twice(x)`, which doubles a number.",
    "def twice(x):\n    return 2 * x",
    tests="assert twice(2) == 4\nassert twice(-3) == -6",
    domain=Domain.CODE,
).with_difficulty(1.5)
CHILD = SEED.create_child(
    "increase",
    Engine.MODEL,
    "A baker fills 7 trays with 6 rolls each. How many rolls is that?",
    "42",
    program="print(7 * 6)",
    chain=(SEED.statement,),
)

ERROR_FREE_TEACHER = SimulatedTeacher(mislabel_rate=0.0, ill_posed_rate=0.0, solver_accuracy=1.0)


class RecordingModel:
    """Wraps `model`, and records its requests and their total token count."""

    def __init__(self, model):
        self.name = model.name
        self.requests = []
        self.token_count = 0
        self._model = model

    async def complete(self, request):
        self.requests.append(request)
        completions = await self._model.complete(request)
        self.token_count += sum(completion.prompt_tokens + completion.completion_tokens for completion in completions)
        return completions


class ScriptedModel:
    """Returns `replies` in order, then repeats the last. Each is a string, a `Completion` or an exception to raise."""

    name = "scripted"

    def __init__(self, *replies):
        self.requests = []
        self._replies = list(replies)

    async def complete(self, request):
        self.requests.append(request)
        return [self._get_next_completion() for _ in range(request.n)]

    def _get_next_completion(self):
        reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        if isinstance(reply, Exception):
            raise reply
        return Completion(text=reply) if isinstance(reply, str) else reply


@dataclass(frozen=True)
class TeacherComponents:
    writer: Writer
    verifier: ClaimVerifier
    ranker: Ranker
    judge: Judge

    async def generate_child(self, request):
        """Write a child, and verify and rank it. Return it, or the first rejection."""
        child = await self.writer.write_child(request)
        rank_child = partial(self.ranker.rank_problem, parent=request.parent)
        return await self.verifier.verify_claim(child, rank_child) if isinstance(child, Problem) else child


def create_teacher(model, sandbox, settings=None, **models_by_role):
    """Return the teacher's components, with `model` in every role that `models_by_role` omits."""
    settings = settings or TeachingSettings()
    models = dict.fromkeys(TEACHER_ROLES, model) | models_by_role
    agents, judge = load_agents(settings), Judge(settings, models["judge"])
    return TeacherComponents(
        writer=Writer(settings, agents, models["teacher"]),
        verifier=ClaimVerifier(settings, models["solver"], judge, sandbox),
        ranker=Ranker(settings, agents, models["ranker"]),
        judge=judge,
    )


def create_request(agent, parent=SEED, id="request", **fields):
    return RewriteRequest(id=id, agent=agent, engine=Engine.MODEL, parent=parent, **fields)
