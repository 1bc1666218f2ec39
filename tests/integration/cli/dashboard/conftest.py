import pytest
from aiohttp.test_utils import TestClient, TestServer

from funicular.cli.dashboard.server import Dashboard
from funicular.schemas.settings import Settings


@pytest.fixture
async def open_client(lake, tmp_path):
    """A function that starts a dashboard on `lake`, and returns a client with a valid token and `Origin` header."""
    clients = []

    async def start_client(**options):
        dashboard = Dashboard(lake, Settings(home=str(tmp_path / "home")), "test-token", **options)
        clients.append(client := TestClient(TestServer(dashboard.app)))
        await client.start_server()
        client.session.headers["Origin"] = str(client.make_url("").origin())
        client.session.headers["Authorization"] = "Bearer test-token"
        return client

    yield start_client
    for client in clients:
        await client.close()
