import pytest_asyncio

from funicular.infra.sandbox import WasmSandbox
from funicular.schemas.settings import SandboxSettings


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def sandbox():
    """A sandbox for the whole session, because starting a worker takes longer than most of these tests."""
    async with WasmSandbox(SandboxSettings(timeout_s=1, workers=1)) as sandbox:
        yield sandbox
