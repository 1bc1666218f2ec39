import pytest

from support.mock_feed import TOKEN, serve_mock_feed


@pytest.fixture
def mock_feed(monkeypatch):
    monkeypatch.setenv("FUNICULAR_FEED_TOKEN", TOKEN)
    with serve_mock_feed() as feed:
        yield feed
