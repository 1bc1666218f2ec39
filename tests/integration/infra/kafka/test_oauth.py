import time

import pytest

from funicular.infra.kafka import oauth
from funicular.infra.kafka.security import build_security_options
from funicular.schemas.errors import UserError
from funicular.schemas.settings.pipeline import KafkaSettings
from support.oauth import CLIENT_ID, CLIENT_SECRET, create_unsigned_jwt, run_token_server


@pytest.fixture
def token_server(monkeypatch):
    monkeypatch.setenv("KAFKA_PASSWORD", CLIENT_SECRET)
    with run_token_server(lifetime_s=100) as server:
        yield server


def create_provider(**options):
    settings = KafkaSettings(sasl_mechanism="OAUTHBEARER", sasl_username=CLIENT_ID, **options)
    return build_security_options(settings).kafka_python["sasl_oauth_token_provider"]


def advance_clock(monkeypatch, seconds):
    future_time = time.time() + seconds
    monkeypatch.setattr(oauth.time, "time", lambda: future_time)


def test_token_is_cached_then_refreshed_and_survives_an_endpoint_outage(token_server, monkeypatch):
    provider = create_provider(oauth_token_url=token_server.url, oauth_scope="kafka", oauth_extensions={"pool": "a"})
    assert [provider.token(), provider.token()] == 2 * token_server.tokens
    assert token_server.request_bodies == ["grant_type=client_credentials&scope=kafka"]
    assert oauth.AsyncTokenProvider(provider).extensions() == {"pool": "a"}
    token_server.is_available = False
    advance_clock(monkeypatch, 51)
    assert provider.token() == token_server.tokens[0]
    token_server.is_available = True
    advance_clock(monkeypatch, 6)
    assert provider.token() == token_server.tokens[1]


def test_command_is_run_again_before_its_jwt_expires(tmp_path, monkeypatch):
    token_path, first_token = tmp_path / "token", create_unsigned_jwt(lifetime_s=10)
    token_path.write_text(f"{first_token}\n")
    provider = create_provider(oauth_token_command=f"cat '{token_path}'")
    token_path.write_text("opaque-token")
    assert provider.token() == first_token
    advance_clock(monkeypatch, 6)
    assert provider.token() == "opaque-token"


def test_rejected_secret_is_reported_without_its_value(token_server, monkeypatch):
    monkeypatch.setenv("KAFKA_PASSWORD", "incorrect-secret")
    with pytest.raises(UserError, match=r"HTTP 401.*KAFKA_PASSWORD") as error_info:
        create_provider(oauth_token_url=token_server.url)
    assert "incorrect-secret" not in str(error_info.value)


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({}, "exactly one of"),
        ({"oauth_token_url": "ftp://127.0.0.1/token"}, "must start with https"),
        ({"oauth_token_command": "false"}, "exited with code 1"),
        ({"oauth_token_command": "echo two words"}, "only the token"),
        ({"oauth_token_command": "./missing-program"}, "cannot be run"),
    ],
)
def test_invalid_token_source_is_reported(options, expected_message, monkeypatch):
    monkeypatch.setenv("KAFKA_PASSWORD", CLIENT_SECRET)
    with pytest.raises(UserError, match=expected_message):
        create_provider(**options)
