import os
import uuid

import pytest


@pytest.fixture(autouse=True)
def clear_settings_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("FUNICULAR_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """The address of a real broker shared by all tests."""
    from funicular.infra.kafka.broker import LocalBroker

    with LocalBroker(tmp_path_factory.mktemp("broker")) as broker:
        yield broker.address


@pytest.fixture
def factory(tmp_path, kafka):
    """A new factory on the shared broker, with a unique topic prefix."""
    from harness.factory import FactoryDriver

    with FactoryDriver(tmp_path, kafka, f"t{uuid.uuid4().hex[:8]}.") as driver:
        yield driver


@pytest.fixture
def lake(tmp_path):
    from funicular.infra.lake import Lake

    empty_lake = Lake(str(tmp_path / "lake"))
    empty_lake.create_tables()
    return empty_lake
