"""Cumulative row counts and token usage of a factory."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct, field

from .outcomes import Attempt, Usage
from .problem import Agent


class RowAttributes(NamedTuple):
    """The attributes of a row of `problems` that `PipelineStatistics` and `OrderSettings` read."""

    agent: str
    engine: str | None
    subject: str
    level: int | None
    route: str
    pass_rate: float | None
    has_graph: bool


def aggregate_usage(usage: Iterable[Usage]) -> tuple[Usage, ...]:
    """Return `usage` summed into one entry per stage and role."""
    totals: dict[tuple[str, str], Usage] = {}
    for entry in usage:
        subtotal = totals.get((entry.stage, entry.role))
        totals[entry.stage, entry.role] = entry if subtotal is None else subtotal + entry
    return tuple(totals.values())


class PipelineStatistics(Struct, kw_only=True, omit_defaults=True):
    agents: dict[str, int] = field(default_factory=dict)  # row counts of `problems` by agent, with seeds
    routes: dict[str, int] = field(default_factory=dict)
    engines: dict[str, int] = field(default_factory=dict)
    matching: int = 0  # generated rows that match the `[order]` filters
    unmeasured: int = 0  # rows that lack the current student's pass rate; counted only in a run that needs it
    unread_seeds: int = 0  # seeds that the exact engine could not parse into a graph
    rejected: dict[str, int] = field(default_factory=dict)  # row counts of `rejects` by reason
    usage: tuple[Usage, ...] = ()
    attempts: int = 0  # rows of `attempts`
    truncated: int = 0  # attempts that reached the student's token limit

    def add_rows(self, attributes: RowAttributes, matches_order: bool, row_count: int = 1) -> None:
        for totals, key in (
            (self.agents, attributes.agent),
            (self.routes, attributes.route),
            (self.engines, attributes.engine),
        ):
            if key is not None:
                totals[key] = totals.get(key, 0) + row_count
        self.matching += row_count * matches_order
        self.unread_seeds += row_count * (attributes.agent == Agent.SEED and not attributes.has_graph)

    def add_attempts(self, attempts: Sequence[Attempt]) -> None:
        self.attempts += len(attempts)
        self.truncated += sum(attempt.truncated for attempt in attempts)

    @property
    def truncated_share(self) -> float:
        return self.truncated / (self.attempts or 1)

    @property
    def seed_count(self) -> int:
        return self.agents.get(Agent.SEED, 0)

    @property
    def generated_count(self) -> int:
        return sum(self.agents.values()) - self.seed_count

    @property
    def tokens(self) -> int:
        return sum(entry.tokens for entry in self.usage)

    @property
    def cost(self) -> float:
        return sum(entry.cost for entry in self.usage)
