"""Settings that bound the disk use of the lake and of Kafka."""

from typing import Annotated

from msgspec import Meta

from ..problem import describe_field
from .section import SettingsSection

DEFAULT_LAKE_HOURS = 168
MAX_LAKE_HOURS = 100_000

Hours = Annotated[int, Meta(ge=1, le=MAX_LAKE_HOURS)]


class RetentionSettings(SettingsSection, frozen=True, kw_only=True):
    lake_hours: Annotated[
        Hours | None,
        describe_field(f"Hours to retain old table versions; saved in the lake, and initially {DEFAULT_LAKE_HOURS}"),
    ] = None
    topic_gb: Annotated[
        float, describe_field("Gigabytes of processed records to retain in each topic with replies", gt=0, le=1e6)
    ] = 2.0
