import pytest

from support.mock_feed import serve_mock_feed


@pytest.fixture
def mock_feed():
    with serve_mock_feed() as feed:
        yield feed
