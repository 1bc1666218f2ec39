"""Settings for ability estimation and problem selection."""

from typing import Annotated

from ..problem import describe_field
from .section import SettingsSection


class CurriculumSettings(SettingsSection, frozen=True, kw_only=True):
    discrimination: Annotated[float, describe_field("Decrease in pass log-odds per unit of log difficulty", gt=0)] = 2.5
    max_move: Annotated[float, describe_field("Maximum relative change of the target difficulty", gt=0, lt=1)] = 0.15
    closeness_penalty: Annotated[float, describe_field("Score reduction for a near repeat", ge=0, le=1)] = 0.5
    subject_switch: Annotated[
        float, describe_field("Fraction of diversify requests that may change subject", ge=0, le=1)
    ] = 0.25
    examples: Annotated[int, describe_field("Worked examples retrieved for a model teacher", ge=0, le=8)] = 2
    bank: Annotated[int, describe_field("Measured problems kept for priors and retrieval", ge=16, le=100_000)] = 2048
