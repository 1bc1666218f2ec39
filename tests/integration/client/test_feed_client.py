import copy
import pickle
import socket

import pytest

from funicular.client import FeedClient, FeedRequestError, Rollout, feed_client
from funicular.schemas.errors import ServiceUnavailableError, UserError
from support.mock_feed import DISCONNECT, TOKEN, serve_mock_feed


@pytest.fixture(autouse=True)
def shorten_backoff(monkeypatch, tmp_path):
    monkeypatch.setattr(feed_client, "_MIN_BACKOFF_S", 0.001)
    monkeypatch.chdir(tmp_path)


def test_samples_problems_and_reports_rollouts(mock_feed):
    client = FeedClient(mock_feed.url + "/", token=TOKEN)
    first, second = client.sample_problems(2)
    assert (first.id, first.prompt, first.answer) == ("p0", [{"role": "user", "content": "What is 0 + 1?"}], "1")
    rollouts = [Rollout(first.id, "ab"), Rollout(second.id, "a", True, 9), Rollout(second.id, "unknown")]
    assert client.report_rollouts(rollouts, step=3) == [1.0, 0.0, None]
    assert mock_feed.list_rollouts()[1] == {"id": "p1", "completion": "a", "truncated": True, "tokens": 9, "step": 3}
    assert client.report_rollouts([], step=3) == []


def test_retries_keep_the_request_id_and_do_not_log_the_token(mock_feed, caplog):
    mock_feed.failures = [503, DISCONNECT, 429]
    assert FeedClient(mock_feed.url, token=TOKEN).report_rollouts([Rollout("p0", "ab")], 0) == [1.0]
    assert len(mock_feed.request_ids) == 4
    assert len(set(mock_feed.request_ids)) == len(mock_feed.list_rollouts()) == 1
    assert "HTTP 503" in caplog.text and TOKEN not in caplog.text


def test_a_large_batch_is_split_into_requests_with_repeatable_ids(mock_feed, monkeypatch):
    monkeypatch.setattr(feed_client, "MAX_REQUEST_ROLLOUTS", 3)
    monkeypatch.setattr(feed_client, "MAX_REQUEST_BYTES", 500)
    lengths = [1, 2, 3, 4, 601, 6]
    rollouts, client = [Rollout("p0", "x" * length) for length in lengths], FeedClient(mock_feed.url, token=TOKEN)
    for _ in range(2):
        assert client.report_rollouts(rollouts, 0, request_id="r") == [0, 1, 0, 1, 0, 1]
    sizes = {request_id: len(body["rollouts"]) for request_id, body in mock_feed.reports.items()}
    assert sizes == {"r": 3, "r.1": 1, "r.2": 1, "r.3": 1}


def test_a_rejected_request_is_not_retried(mock_feed):
    with pytest.raises(FeedRequestError, match="HTTP 401") as error:
        FeedClient(mock_feed.url, token="wrong-token").sample_problems(1)
    assert (error.value.status, len(mock_feed.request_ids)) == (401, 1)
    assert "wrong-token" not in str(error.value)
    assert pickle.loads(pickle.dumps(error.value)).status == 401  # Ray pickles a worker's exception


@pytest.mark.parametrize(("is_listening", "cause"), [(False, "ConnectionRefusedError"), (True, "TimeoutError")])
def test_retries_end_at_the_retry_timeout(is_listening, cause):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if is_listening:
            server.listen(100)
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(ServiceUnavailableError, match=cause):
            FeedClient(url, token=TOKEN, timeout_s=0.01, retry_timeout_s=0.03).sample_problems(1)


def test_a_pickled_client_has_no_token_and_reads_the_environment(mock_feed, monkeypatch):
    client = FeedClient(mock_feed.url, token=TOKEN)
    assert copy.deepcopy(client).sample_problems(1)
    pickled_client = pickle.dumps(client)
    assert TOKEN not in f"{pickled_client} {vars(client)}"
    with pytest.raises(UserError, match="Set FUNICULAR_FEED_TOKEN"):
        pickle.loads(pickled_client).sample_problems(1)
    monkeypatch.setenv("FUNICULAR_FEED_TOKEN", TOKEN)
    assert pickle.loads(pickled_client).sample_problems(1)


def test_the_address_is_read_from_the_home_on_each_request(mock_feed, tmp_path):
    client, home = FeedClient(), tmp_path / ".funicular"
    with pytest.raises(UserError, match="no feed is running"):
        client.check_address()
    home.mkdir()
    (home / "feed.url").write_text(f"{mock_feed.url}\n")
    (home / "feed.token").write_text(f"\ufeff{TOKEN}\r\n")
    assert client.sample_problems(1)
    with serve_mock_feed() as restarted_feed:
        (home / "feed.url").write_text(restarted_feed.url)
        client.sample_problems(2)
        (home / "feed.url").unlink()
        client.sample_problems(3)
    assert restarted_feed.sample_counts == [2, 3]


def test_a_new_client_waits_for_a_factory_that_is_restarting(mock_feed, monkeypatch, tmp_path):
    with pytest.raises(UserError, match="no feed is running"):
        FeedClient(home=tmp_path / "missing").sample_problems(1)
    monkeypatch.setattr(feed_client.time, "sleep", lambda _: (tmp_path / "feed.url").write_text(mock_feed.url))
    assert FeedClient(home=tmp_path, token=TOKEN).report_rollouts([Rollout("p0", "ab")], 0) == [1.0]


def test_a_lone_surrogate_in_a_completion_is_replaced(mock_feed):
    FeedClient(mock_feed.url, token=TOKEN).report_rollouts([Rollout("p0", "a\ud83d")], 0)
    assert mock_feed.list_rollouts()[0]["completion"] == "a\ufffd"


def test_a_token_file_overrides_the_environment(mock_feed, monkeypatch, tmp_path):
    monkeypatch.setenv("FUNICULAR_FEED_URL", mock_feed.url)
    monkeypatch.setenv("FUNICULAR_FEED_TOKEN", "another-token")
    token_path = tmp_path / "token"
    token_path.write_text(TOKEN)
    assert FeedClient(token_file=token_path).sample_problems(1)
    token_path.write_text(f"{TOKEN}\nsecond line")
    with pytest.raises(UserError, match="one non-empty line"):
        FeedClient(token_file=token_path).sample_problems(1)


@pytest.mark.parametrize("url", ["127.0.0.1:8765", "http://127.0.0.1:port", f"http://user:{TOKEN}@127.0.0.1"])
def test_an_invalid_url_is_rejected_without_being_quoted(url):
    with pytest.raises(UserError, match="the feed's URL") as error:
        FeedClient(url)
    assert TOKEN not in str(error.value)
