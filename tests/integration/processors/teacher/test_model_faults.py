"""A model failure in any role must never produce a verdict or a verified problem."""

import contextlib

import pytest

from funicular.infra.models import ModelManager
from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.errors import ServiceUnavailableError
from funicular.schemas.outcomes import RejectionReason
from funicular.schemas.protocols import Completion, FinishReason
from funicular.schemas.settings import TEACHER_ROLES, RoleSettings, Settings
from harness.teacher import ERROR_FREE_TEACHER, ScriptedModel, create_request, create_teacher

pytestmark = pytest.mark.asyncio(loop_scope="session")


class UnfinishedReplyModel:
    """Returns a complete, correct reply after `prefix`, with `finish_reason`."""

    name = "unfinished"

    def __init__(self, finish_reason, prefix):
        self.finish_reason = finish_reason
        self.prefix = prefix

    async def complete(self, request):
        completions = await ERROR_FREE_TEACHER.complete(request)
        return [Completion(text=self.prefix + completion.text, finish=self.finish_reason) for completion in completions]


@contextlib.asynccontextmanager
async def serve_teacher(timeout_s=10, retry_timeout_s=30):
    """Yield a simulated server, and a real model client that is connected to it."""
    with SimulatedServer(ERROR_FREE_TEACHER.generate_reply) as server:
        role_settings = RoleSettings(model=server.url, timeout_s=timeout_s, patience_s=retry_timeout_s)
        async with ModelManager(Settings(teacher=role_settings)) as models:
            yield server, await models.open_model("teacher")


async def generate_child(sandbox, **models_by_role):
    teacher = create_teacher(ERROR_FREE_TEACHER, sandbox, **models_by_role)
    return await teacher.generate_child(create_request("increase"))


@pytest.mark.parametrize("role", TEACHER_ROLES)
@pytest.mark.parametrize("fault", ["null", "truncated"])
async def test_null_or_truncated_reply_gives_no_verdict(fault, role, sandbox):
    async with serve_teacher() as (server, model):
        server.inject_fault(fault)
        rejection = await generate_child(sandbox, **{role: model})
    assert rejection.reason == (RejectionReason.CUT_OFF if role == "teacher" else RejectionReason.UNVERIFIED)


@pytest.mark.parametrize("role", TEACHER_ROLES)
@pytest.mark.parametrize(
    ("finish_reason", "prefix"), [(FinishReason.LENGTH, ""), (FinishReason.FAILED, ""), (FinishReason.STOP, "<think>")]
)
async def test_unfinished_reply_is_not_parsed_even_if_it_looks_complete(finish_reason, prefix, role, sandbox):
    rejection = await generate_child(sandbox, **{role: UnfinishedReplyModel(finish_reason, prefix)})
    assert rejection.reason == (RejectionReason.CUT_OFF if role == "teacher" else RejectionReason.UNVERIFIED)


@pytest.mark.parametrize("role", TEACHER_ROLES)
@pytest.mark.parametrize("text", ["I would rather not.", '{"verdict": null}', "<statement>" * 20_000], ids=len)
async def test_malformed_reply_gives_no_verdict(text, role, sandbox):
    rejection = await generate_child(sandbox, **{role: ScriptedModel(text)})
    assert rejection.reason == (RejectionReason.MALFORMED if role == "teacher" else RejectionReason.UNVERIFIED)


@pytest.mark.parametrize("fault", ["hang", "429", "503", "reset", "malformed"])
async def test_transient_server_fault_does_not_change_result(fault, sandbox):
    async with serve_teacher(timeout_s=0.5) as (server, model):
        expected_child = await generate_child(sandbox, solver=model, judge=model)
        server.inject_fault(fault, times=1)
        assert await generate_child(sandbox, solver=model, judge=model) == expected_child
    assert expected_child.evidence == "executed"


@pytest.mark.parametrize("role", TEACHER_ROLES)
async def test_unavailable_server_raises(role, sandbox):
    async with serve_teacher(retry_timeout_s=0.1) as (server, model):
        server.stop_listening()
        with pytest.raises(ServiceUnavailableError):
            await generate_child(sandbox, **{role: model})
