import pytest

from funicular.infra.simulation.server import SimulatedServer


@pytest.fixture
def server():
    with SimulatedServer() as server:
        yield server
