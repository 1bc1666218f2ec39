"""Runs the plug-in example in docs/extending.md."""

import re
import sys
import tomllib
from pathlib import Path

import pytest
from msgspec.structs import replace

from funicular.processors import exact
from funicular.processors.agents.registry import BUILTIN_AGENTS, load_agents
from funicular.processors.plugins import load_plugins
from funicular.processors.teacher import Judge
from funicular.processors.verifier import Verifier
from funicular.schemas.errors import UserError
from funicular.schemas.outcomes import RejectionReason
from funicular.schemas.problem import Engine, Route
from funicular.schemas.settings import TeachingSettings
from harness.teacher import CODE_SEED, ERROR_FREE_TEACHER, SEED, RecordingModel, create_request, create_teacher

pytestmark = pytest.mark.asyncio(loop_scope="session")

DOCUMENTATION = (Path(__file__).parents[4] / "docs" / "extending.md").read_text()
MODULE_SOURCE, SETTINGS_TOML, PYPROJECT_TOML, *_ = re.findall(r"```\w+\n(.*?)```", DOCUMENTATION, re.DOTALL)
RAISING_CHECK_SOURCE = "raising = Check(name='raising', objection=lambda problem: 1 / 0)"


@pytest.fixture
def settings(tmp_path, monkeypatch):
    (tmp_path / "my_factory.py").write_text(MODULE_SOURCE + RAISING_CHECK_SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    yield TeachingSettings(**tomllib.loads(SETTINGS_TOML)["teaching"])
    sys.modules.pop("my_factory", None)


async def verify_problem(problem, settings):
    return await Verifier(settings, None, Judge(settings, None), None).verify_problem(problem)


async def test_prompt_agent_child_is_verified_and_ranked(settings, sandbox):
    agent = load_agents(settings)["distract"]
    assert (agent.route, agent.engines) == (Route.UP, (Engine.MODEL,))
    model = RecordingModel(ERROR_FREE_TEACHER)
    teacher = create_teacher(ERROR_FREE_TEACHER, sandbox, settings, teacher=model)
    child = await teacher.generate_child(create_request("distract"))
    assert (child.agent, child.evidence, child.level) == ("distract", "executed", 2)
    assert model.requests[0].messages[0].content.endswith(agent.task)


async def test_function_agent_is_deterministic_and_can_skip_a_parent(settings):
    agent = load_agents(settings)["remainder"]
    child = exact.rewrite_problem(agent, create_request("remainder"))
    assert child == exact.rewrite_problem(agent, create_request("remainder"))
    assert int(child.answer) == 23 % int(child.statement[-2])
    assert (child.engine, child.evidence, child.parent_id) == (Engine.EXACT, "claimed", SEED.id)
    assert child.difficulty > SEED.difficulty
    assert exact.rewrite_problem(agent, create_request("remainder", CODE_SEED)).reason == RejectionReason.NO_REWRITE


async def test_check_accepts_rejects_or_leaves_problem_unverified(settings):
    child = SEED.create_child("reduce", Engine.EXACT, "What is 1 + 2?", "3", solution=r"\boxed{3}", evidence="derived")
    assert await verify_problem(child, settings) == child
    rejection = await verify_problem(replace(child, statement="Walk 3 miles."), settings)
    assert (rejection.reason, rejection.detail) == (RejectionReason.CHECK_FAILED, "metric: it uses miles")
    rejection = await verify_problem(child, TeachingSettings(plugins=("my_factory:raising",)))
    assert rejection.reason == RejectionReason.UNVERIFIED


async def test_entry_point_is_loaded_without_a_setting(settings, tmp_path):
    ((group, entry_points),) = tomllib.loads(PYPROJECT_TOML)["project"]["entry-points"].items()
    metadata_directory = tmp_path / "my_factory-1.0.dist-info"
    metadata_directory.mkdir()
    (metadata_directory / "METADATA").write_text("Name: my_factory\nVersion: 1.0\n")
    (metadata_directory / "entry_points.txt").write_text(f"[{group}]\ndistract = {entry_points['distract']}\n")
    assert list(load_agents(TeachingSettings())) == [*BUILTIN_AGENTS, "distract"]
    assert list(load_agents(settings)) == [*BUILTIN_AGENTS, "distract", "remainder"]


@pytest.mark.parametrize("reference", ["no_such_module:x", "my_factory:nothing", "my_factory:ask_for_remainder", "a b"])
async def test_invalid_plugin_reference_raises_user_error(reference, settings):
    with pytest.raises(UserError, match=reference):
        load_plugins(TeachingSettings(plugins=(reference,)))
