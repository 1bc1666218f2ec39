import pytest


@pytest.fixture
def limit_model_threads(monkeypatch):
    """Give each local model one thread. Its threads would otherwise spin while another test has the second core."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
