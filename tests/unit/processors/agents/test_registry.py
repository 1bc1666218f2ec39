import pytest

from funicular.processors.agents.registry import BUILTIN_AGENTS, load_agents
from funicular.processors.plugins import PromptAgent
from funicular.processors.teacher.prompt_templates import PromptTemplates
from funicular.schemas.agents import AgentSpec
from funicular.schemas.errors import UserError
from funicular.schemas.problem import Domain, Route
from funicular.schemas.settings import TeachingSettings


def load_with_plugins(monkeypatch, **plugins):
    """Load the agents, with `plugins` exposed as attributes of an importable module."""
    for attribute, plugin in plugins.items():
        monkeypatch.setattr(f"funicular.processors.plugins.{attribute}", plugin, raising=False)
    return load_agents(TeachingSettings(plugins=tuple(f"funicular.processors.plugins:{name}" for name in plugins)))


def test_declared_prompt_files_exist():
    templates = PromptTemplates()
    for agent in BUILTIN_AGENTS.values():
        if agent.has_prompt_files:
            assert all(templates[f"{agent.name}_{domain}"] for domain in Domain)


def test_plugin_that_is_named_twice_is_registered_once_after_builtin_agents(monkeypatch):
    plugin = PromptAgent(name="translate", route=Route.UP, task="Translate it.")
    assert list(load_with_plugins(monkeypatch, first=plugin, second=plugin)) == [*BUILTIN_AGENTS, "translate"]


def test_plugin_cannot_reuse_builtin_name(monkeypatch):
    with pytest.raises(UserError, match="two agents are named reduce"):
        load_with_plugins(monkeypatch, plugin=PromptAgent(name="reduce", route=Route.DOWN, task=""))


def test_two_plugins_cannot_share_a_name(monkeypatch):
    first, second = (PromptAgent(name="translate", route=Route.UP, task=task) for task in "ab")
    with pytest.raises(UserError, match="two agents are named translate"):
        load_with_plugins(monkeypatch, first=first, second=second)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"name": "seed"}, "invalid agent name"),
        ({"name": "Two Words"}, "invalid agent name"),
        ({"route": Route.UNKNOWN}, "has route"),
        ({"direction": "longer"}, "has direction"),
        ({"task": None}, "cannot run"),
    ],
)
@pytest.mark.parametrize("agent_type", [AgentSpec, PromptAgent])
def test_invalid_agent_definition_raises(agent_type, fields, message):
    with pytest.raises(ValueError, match=message):
        agent_type(**{"name": "translate", "route": Route.UP, "task": "Translate it."} | fields)
