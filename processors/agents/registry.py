"""The agents by name. This module imports no engine, so that command-line help can list the agents quickly."""

from collections.abc import Mapping

from ...schemas.agents import AgentSpec
from ...schemas.errors import UserError
from ...schemas.settings.teaching import TeachingSettings
from ..plugins import Check, load_plugins
from .builtin import diversify, increase, reduce, reverse

BUILTIN_AGENTS: Mapping[str, AgentSpec] = {
    spec.name: spec
    for spec in (
        reduce.SPEC,
        reverse.SPEC,
        increase.SPEC,
        diversify.SPEC,
    )
}


def load_agents(settings: TeachingSettings) -> dict[str, AgentSpec]:
    """Return the built-in agents followed by the plug-in agents.

    Raise `UserError` if a plug-in cannot be loaded or two agents have the same name.
    """
    agents = dict(BUILTIN_AGENTS)
    for plugin in load_plugins(settings):
        if isinstance(plugin, Check):
            continue
        if plugin.name in agents:
            raise UserError(f"two agents are named {plugin.name}; rename or remove the plug-in agent")
        agents[plugin.name] = plugin.to_spec()
    return agents
