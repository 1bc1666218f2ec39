import pytest

from funicular.infra.sandbox import WasmSandbox
from funicular.schemas.settings.sandbox import SandboxSettings


@pytest.fixture
async def sandbox():
    async with WasmSandbox(SandboxSettings(timeout_s=2, memory_mb=256, max_output_bytes=1000, workers=1)) as opened:
        yield opened
