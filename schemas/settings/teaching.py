"""Settings for writing, verifying and ranking a model teacher's problems."""

from typing import Annotated

from msgspec import Meta

from ..problem import Strategy, describe_field
from .section import SettingsSection


class TeachingSettings(SettingsSection, frozen=True, kw_only=True):
    strategies: Annotated[tuple[Strategy, ...], describe_field("Strategies that `increase` may use", min_length=1)] = (
        tuple(Strategy)
    )
    max_rounds: Annotated[int, describe_field("Maximum rounds in a hardening chain", ge=1)] = 8
    unattended_chains: Annotated[bool, describe_field("Continue chains regardless of the student's result")] = False
    thinking_by_round: Annotated[
        tuple[int, ...],
        describe_field("The teacher's thinking budget in rounds 1, 2, ... of a chain; the last value repeats"),
    ] = ()

    max_solutions: Annotated[int, describe_field("Maximum blind solutions per problem", ge=1, le=64)] = 8
    executed_lead: Annotated[int, describe_field("Vote margin required for an answer with a program", ge=1)] = 3
    consensus_lead: Annotated[int, describe_field("Vote margin required for an answer with no program", ge=1)] = 4
    min_confidence: Annotated[float, describe_field("Minimum confidence of a solvability verdict", ge=0, le=1)] = 0.6
    tries: Annotated[int, describe_field("Maximum requests to a judge or ranker for a parsable reply", ge=1)] = 3

    task_share: Annotated[
        float, describe_field("Fraction of maths parents from which the teacher writes a task", ge=0, le=1)
    ] = 0.25
    task_rows: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        describe_field("Maximum rows per teacher's task; by default 200, or a tenth of rows if that is less"),
    ] = None
    task_check_share: Annotated[
        float, describe_field("Fraction of a teacher's task's rows that are solved blind, at complexity 5", ge=0, le=1)
    ] = 0.01

    prompts: Annotated[
        str | None, describe_field("A directory whose files replace the built-in prompts of the same name")
    ] = None
    plugins: Annotated[tuple[str, ...], describe_field("Your own agents, checks and tasks, each as module:name")] = ()

    def __post_init__(self) -> None:
        if max(self.executed_lead, self.consensus_lead) > self.max_solutions:
            raise ValueError("executed_lead and consensus_lead must not exceed max_solutions")
        if any(budget < 0 for budget in self.thinking_by_round):
            raise ValueError("thinking_by_round contains a negative budget")
