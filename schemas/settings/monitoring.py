"""Settings for the metrics server and for stall detection."""

from typing import Annotated

from msgspec import Meta

from ..problem import describe_field
from .section import SettingsSection

DEFAULT_PORT = 9464

Port = Annotated[int, Meta(ge=1, le=65535)]


class MonitoringSettings(SettingsSection, frozen=True, kw_only=True):
    host: Annotated[str, describe_field("The address that serves /metrics, /healthz and /readyz", min_length=1)] = (
        "127.0.0.1"
    )
    port: Annotated[
        Port | None, describe_field(f"The metrics port; by default the first free port from {DEFAULT_PORT}")
    ] = None
    stall_s: Annotated[
        float, describe_field("A stage is stalled when an event waits this many seconds, excluding model time", gt=0)
    ] = 120.0
    server_down_s: Annotated[
        float, describe_field("A model server is down when it has failed for this many seconds", gt=0)
    ] = 10.0
