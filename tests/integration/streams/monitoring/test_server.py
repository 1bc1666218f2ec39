import asyncio
import logging
import re

import pytest

from funicular.schemas.errors import UserError
from funicular.schemas.settings.monitoring import MonitoringSettings
from funicular.streams.monitoring.server import serve_monitoring
from harness.ports import find_free_ports
from support.services import fetch_url


async def test_servers_bind_distinct_ports_and_are_alive_before_ready(caplog):
    caplog.set_level(logging.INFO, "funicular")
    async with serve_monitoring(MonitoringSettings()), serve_monitoring(MonitoringSettings()):
        first_url, second_url = re.findall(r"(http://127.0.0.1:\d+)/metrics", caplog.text)
        liveness, readiness, metrics = [
            await asyncio.to_thread(fetch_url, f"{second_url}/{path}") for path in ("healthz", "readyz", "metrics")
        ]
    assert first_url != second_url
    assert (liveness[0], readiness[0], metrics[0]) == (200, 503, 200)
    assert "funicular_ready 0.0" in metrics[1]


async def test_configured_port_in_use_raises_user_error():
    settings = MonitoringSettings(port=find_free_ports(1)[0])
    async with serve_monitoring(settings):
        with pytest.raises(UserError, match=rf"127.0.0.1:{settings.port}.*monitoring.port"):
            await serve_monitoring(settings).__aenter__()
