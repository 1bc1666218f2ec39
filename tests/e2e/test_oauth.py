"""A worker on a broker that requires OAUTHBEARER, with tokens that expire during the run."""

import time

from funicular.schemas.events import Candidate, encode_event
from funicular.schemas.topics import Topic
from harness.benchmark_factory import compose_seeds
from harness.factory import FactoryDriver, wait_until
from support.oauth import CLIENT_ID, CLIENT_SECRET, OAuthBroker, run_token_server

TOKEN_LIFETIME_S = 3


def test_worker_consumes_produces_and_commits_after_its_tokens_expire(tmp_path, monkeypatch):
    monkeypatch.setenv("KAFKA_PASSWORD", CLIENT_SECRET)
    with (
        run_token_server(TOKEN_LIFETIME_S) as token_server,
        OAuthBroker(tmp_path / "broker") as broker,
        FactoryDriver(tmp_path, broker.address) as factory,
    ):
        cluster, student = factory.connect_cluster(), factory.start_student()
        (tmp_path / "funicular.toml").write_text(
            f'[student]\nmodel = "{student.url}"\n'
            f'[kafka]\nhosts = "{broker.oauth_address}"\nsasl_mechanism = "OAUTHBEARER"\n'
            f'sasl_username = "{CLIENT_ID}"\noauth_token_url = "{token_server.url}"\n'
        )
        worker = factory.start_command("run", "--stages", "solve", "--verbose")

        def solve_problem(problem):
            # A stage commits an input only after the broker has acknowledged its output.
            cluster.write_records(Topic.RANKED, [encode_event(Candidate(problem=problem))])
            wait_until(
                lambda: (
                    worker.poll()
                    or not any(backlog.lag for backlog in cluster.fetch_backlog({"solve": [Topic.RANKED]}))
                )
            )
            assert worker.poll() is None, factory.log_path.read_text()

        first_problem, second_problem = compose_seeds(2)
        solve_problem(first_problem)
        sample_count = student.sample_count
        time.sleep(TOKEN_LIFETIME_S)  # every session that exists now expires
        solve_problem(second_problem)
        assert 0 < sample_count < student.sample_count
        assert not any(secret in factory.log_path.read_text() for secret in (CLIENT_SECRET, *token_server.tokens))
