"""Settings for duplicate detection."""

from typing import Annotated

from ..problem import describe_field
from .section import SettingsSection


class ScreeningSettings(SettingsSection, frozen=True, kw_only=True):
    template_cap: Annotated[int, describe_field("Maximum generated problems that differ only in numbers", ge=1)] = 50
    near_duplicate_similarity: Annotated[
        float,
        describe_field("Word overlap at which equal numbers and answers make a near duplicate", gt=0, le=1),
    ] = 0.5
