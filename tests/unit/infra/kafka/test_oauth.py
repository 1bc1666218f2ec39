import pytest

from funicular.infra.kafka.oauth import TokenProvider
from funicular.schemas.errors import UserError
from funicular.schemas.settings.pipeline import KafkaSettings
from support.oauth import CLIENT_ID, CLIENT_SECRET, run_token_server


def test_client_secret_for_a_loopback_endpoint_is_not_sent_to_the_http_proxy(monkeypatch):
    with run_token_server(lifetime_s=100) as server, run_token_server(lifetime_s=100) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setattr("urllib.request._opener", None)  # `urlopen` caches the proxies of its first call
        settings = KafkaSettings(sasl_mechanism="OAUTHBEARER", sasl_username=CLIENT_ID, oauth_token_url=server.url)
        token = TokenProvider(settings, (CLIENT_ID, CLIENT_SECRET)).token()
        assert (server.tokens, proxy.request_bodies) == ([token], [])


def test_blank_token_command_is_a_user_error():
    with pytest.raises(UserError, match="oauth_token_command"):
        TokenProvider(KafkaSettings(sasl_mechanism="OAUTHBEARER", oauth_token_command=" "), None)
