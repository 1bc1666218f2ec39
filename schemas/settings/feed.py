"""Settings for the feed, which serves problems to an RL trainer and grades its rollouts."""

from typing import Annotated

from ..problem import describe_field
from .section import PositiveFloat, PositiveInt, SettingsSection


class FeedSettings(SettingsSection, frozen=True, kw_only=True):
    host: Annotated[str, describe_field("The address on which the feed listens", min_length=1)] = "127.0.0.1"
    port: Annotated[int, describe_field("The feed's port; 0 for any free port", ge=0, le=65535)] = 8470
    buffer: Annotated[PositiveInt, describe_field("Maximum new problems to prepare ahead of the trainer")] = 4096
    max_stored: Annotated[PositiveInt, describe_field("Maximum stored problems kept in memory, to serve again")] = (
        50_000
    )
    lease_s: Annotated[PositiveFloat, describe_field("Longest wait for rollouts before a problem is offered again")] = (
        600.0
    )
    group_size: Annotated[
        PositiveInt | None, describe_field("Rollouts per problem and step; by default inferred from earlier steps")
    ] = None
