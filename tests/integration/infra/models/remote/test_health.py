"""The conditions under which a role's server is reported as down."""

import asyncio
import contextlib
import socket

import pytest

from funicular.infra.models import ModelManager
from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.settings import Settings
from funicular.schemas.settings.models import RoleSettings
from support.models import create_request

GRACE_S = 0.1


@contextlib.asynccontextmanager
async def open_judge(*servers, **settings):
    role_settings = RoleSettings(model=",".join(server.url for server in servers), **settings)
    async with ModelManager(Settings(judge=role_settings)) as models:
        yield await models.open_model("judge")


async def wait_for_errors(model, error_count):
    """Return the errors by server, once there are `error_count` of them."""
    async with asyncio.timeout(20):
        while True:
            errors = {server: error for server, error in model.check_servers(GRACE_S).items() if error}
            if len(errors) == error_count:
                return errors
            await asyncio.sleep(0.02)


async def test_outage_and_recovery_of_idle_server_are_detected_without_chat_requests():
    with SimulatedServer() as first_server, SimulatedServer() as second_server:
        async with open_judge(first_server, second_server) as judge:
            second_server.stop_listening()
            assert "cannot be reached" in (await wait_for_errors(judge, 1))[second_server.url]
            second_server.start_listening()
            await wait_for_errors(judge, 0)
        assert first_server.request_count == second_server.request_count == 0


async def test_server_that_accepts_connections_but_never_responds_is_down():
    with SimulatedServer() as server:
        async with open_judge(server, timeout_s=0.5) as judge:
            server.stop_listening()
            with socket.create_server(("127.0.0.1", server.port)):
                assert "did not respond" in (await wait_for_errors(judge, 1))[server.url]


@pytest.mark.parametrize(("fault", "retry_after"), [("500", None), ("503", None), ("429", 0.5)])
async def test_server_that_lists_models_but_fails_every_request_is_down(fault, retry_after):
    with SimulatedServer() as server:
        async with open_judge(server) as judge:
            server.retry_after = retry_after
            server.inject_fault(fault)
            request_task = asyncio.create_task(judge.complete(create_request()))
            assert f"returned {fault}" in (await wait_for_errors(judge, 1))[server.url]
            server.clear_faults()
            await request_task
            assert judge.check_servers(GRACE_S) == {server.url: None}


async def test_slow_response_after_single_error_is_not_an_outage():
    with SimulatedServer(latency=lambda: 5 * GRACE_S) as server:
        async with open_judge(server) as judge:
            server.inject_fault("503", times=1)
            request_task = asyncio.create_task(judge.complete(create_request()))
            while not request_task.done():
                assert judge.check_servers(GRACE_S) == {server.url: None}
                await asyncio.sleep(0.02)
