"""Rewriting of problems."""

from collections.abc import Iterable
from typing import Literal

from ..cli.rewriting import create_requests, process_requests, select_engine
from ..schemas.outcomes import Rejection
from ..schemas.problem import Problem
from .blocking import run_coroutine
from .settings import SettingOverrides, resolve_settings


def apply_agent(
    agent: str,
    parents: Iterable[Problem],
    *,
    strategy: Literal["hint", "compose"] | None = None,
    seed: int | str = 0,
    settings: SettingOverrides | None = None,
) -> list[Problem | Rejection]:
    """Return a verified child or a `Rejection` for each of `parents`, in order, as `funicular preview` does.

    `seed` is the random seed, which is `--draw` in that command. The agent uses the teacher if one is set.
    """
    parents = list(parents)
    for index, parent in enumerate(parents):
        if not isinstance(parent, Problem):
            raise TypeError(f"parents[{index}] must be a Problem, not {type(parent).__name__}")
    resolved_settings = resolve_settings(settings)
    engine = select_engine(agent, strategy, resolved_settings)
    requests = create_requests(parents, agent, engine, strategy, str(seed), resolved_settings)
    outcomes: list[Problem | Rejection] = []
    run_coroutine(process_requests(requests, engine, resolved_settings, outcomes.append))
    return outcomes
