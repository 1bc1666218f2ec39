"""Limits on model-written programs."""

from typing import Annotated

from ..problem import describe_field
from .section import SettingsSection


class SandboxSettings(SettingsSection, frozen=True, kw_only=True):
    timeout_s: Annotated[float, describe_field("Limit on a program's CPU time, and on its sleep", gt=0, le=3600)] = 10.0
    memory_mb: Annotated[int, describe_field("Memory limit, including the interpreter", ge=256, le=4000)] = 512
    max_output_bytes: Annotated[int, describe_field("Limit on a program's output", ge=100, le=10_000_000)] = 100_000
    workers: Annotated[int, describe_field("Concurrent programs; 0 means one per core, up to 16", ge=0)] = 0
