"""Workers and a dashboard that share only an S3 server and a broker with TLS, SASL and ACLs."""

import contextlib
import json
import os
import re

import pytest
from playwright.sync_api import expect, sync_playwright

from funicular.infra.kafka.cluster import Cluster
from funicular.infra.lake import TABLES, Lake
from funicular.infra.lake.auto_vacuum import run_automatic_vacuum
from funicular.infra.lake.disk_history import measure_small_lake
from funicular.infra.lake.vacuum import vacuum_tables
from funicular.schemas.errors import UserError
from funicular.schemas.problem import Domain, Engine, Evidence, Problem
from funicular.schemas.settings import Settings
from funicular.schemas.settings.pipeline import KafkaSettings
from funicular.schemas.settings.retention import RetentionSettings
from funicular.schemas.topics import Topic
from funicular.streams.operations.topic_retention import trim_reply_topics
from funicular.streams.topology import INPUT_TOPICS
from harness.dashboard_server import CHROMIUM, serve_dashboard
from harness.factory import FactoryDriver, wait_until
from support.lake import write_problems
from support.services import SecureBroker, fetch_url, require_program, run_s3_server

PREFIX = "team."
ROW_LIMIT = 150
MODEL_KEY = "sk-5b1e7c0d9a4f4e21"

pytestmark = require_program("openssl", "Debian's openssl")


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with SecureBroker(tmp_path_factory.mktemp("secure_broker")) as broker:
        broker.password = broker.create_user("factory", PREFIX)
        yield broker


@pytest.fixture
def kafka_options(broker, monkeypatch):
    monkeypatch.setenv("KAFKA_PASSWORD", broker.password)
    return {
        "hosts": broker.secure_address,
        "prefix": PREFIX,
        "replication": 1,
        "tls": True,
        "ca_file": str(broker.ca_file),
        "sasl_mechanism": "SCRAM-SHA-512",
        "sasl_username": "factory",
    }


@pytest.fixture(scope="module")
def s3_environment(tmp_path_factory):
    with run_s3_server(tmp_path_factory.mktemp("s3"), "tables") as variables, pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in variables.items():
            patch.setenv(name, value)
        yield variables


def connect_secure_cluster(kafka_options):
    return contextlib.closing(Cluster(kafka_options["hosts"], KafkaSettings(**kafka_options)))


def format_kafka_section(kafka_options):
    return "[kafka]\n" + "".join(f"{name} = {json.dumps(value)}\n" for name, value in kafka_options.items())


@require_program("weed", "conda-forge's seaweedfs")
def test_three_workers_share_work_and_row_limit_and_leak_no_secret(
    s3_environment, broker, kafka_options, tmp_path, monkeypatch
):
    monkeypatch.setenv("STUDENT_KEY", MODEL_KEY)
    with connect_secure_cluster(kafka_options) as secure_cluster:
        secure_cluster.create_topics()
    with FactoryDriver(tmp_path, broker.address, PREFIX) as factory:
        factory.lake, cluster = Lake("s3://tables/maths"), factory.connect_cluster()
        students = [factory.start_student(lambda problem: 0.5, key=MODEL_KEY) for _ in range(2)]
        (tmp_path / "funicular.toml").write_text(
            f'lake = "{factory.lake.uri}"\nrows = {ROW_LIMIT}\n'
            + format_kafka_section(kafka_options)
            + f'[student]\nmodel = "{students[0].url},{students[1].url}"\napi_key_env = "STUDENT_KEY"\n'
        )

        def start_worker(home, stages):
            return factory.start_command("run", "--home", home, "--stages", stages, "--log-json", "--verbose")

        def has_failed_worker():
            return any(worker.poll() for worker in workers)

        workers = [start_worker("a", "down,up,solve,route"), start_worker("b", "verify,rank,solve,route")]
        wait_until(lambda: len(cluster.fetch_group_members(["solve"])["solve"]) == 2 or has_failed_worker())
        urls = re.findall(r"(http://127.0.0.1:\d+)/metrics", factory.log_path.read_text())
        assert len(set(urls)) == 2, factory.log_path.read_text()
        wait_until(lambda: all(fetch_url(f"{url}/readyz")[0] == 200 for url in urls))
        workers.append(start_worker("c", "steer,screen,sink"))
        solved_metric = re.compile(r'funicular_events_total{outcome="done",stage="solve"} [1-9]')
        wait_until(
            lambda: all(solved_metric.search(fetch_url(f"{url}/metrics")[1]) for url in urls) or has_failed_worker()
        )
        assert [worker.wait(120) for worker in workers] == [0, 0, 0], factory.log_path.read_text()

        assert ROW_LIMIT <= factory.count_generated_rows() < 2 * ROW_LIMIT
        assert all(student.sample_count for student in students)
        factory.assert_invariants()
        assert not list(tmp_path.glob("*/lake"))
        log_entries = [json.loads(line) for line in factory.log_path.read_text().splitlines()]
        assert {entry["pid"] for entry in log_entries} == {worker.pid for worker in workers}

        offset_ranges = (backlog._replace(start=0)[1:] for backlog in cluster.fetch_backlog({"all": list(Topic)}))
        stored_texts = [record.value.decode() for record in cluster.read_records(offset_ranges)]
        stored_texts += [str(factory.read_rows(table)) for table in TABLES]
        stored_texts += [path.read_text() for path in (factory.log_path, *tmp_path.glob("[abc]/*.json"))]
        for secret in (MODEL_KEY, broker.password, s3_environment["AWS_SECRET_ACCESS_KEY"]):
            assert not any(secret in text for text in stored_texts)

        # A longer run deletes processed records, so the same ACLs must allow that.
        with connect_secure_cluster(kafka_options) as secure_cluster:
            secure_cluster.delete_processed_records(secure_cluster.fetch_backlog(INPUT_TOPICS), retention_ms=0)
            tiny_limit = Settings(retention=RetentionSettings(topic_gb=1e-6))
            assert trim_reply_topics(secure_cluster, tiny_limit, margin_ms=-3_600_000)[Topic.REPLIES]
        run_automatic_vacuum(factory.lake)
        factory.lake.compact_table("problems")
        results = vacuum_tables(factory.lake, 0, is_automatic=True)
        assert results[-1].file_count and factory.count_generated_rows() >= ROW_LIMIT
        assert sum(result.remaining_byte_count for result in results) == measure_small_lake(factory.lake)


@require_program("weed", "conda-forge's seaweedfs")
@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")
def test_dashboard_shows_and_withdraws_teacher_and_code_rows(s3_environment, kafka_options, tmp_path):
    program, tests = "def double(x):\n    return 2 * x", "assert double(2) == 4"
    code_seed = Problem.create_seed("Write `double(x)`.", program, domain=Domain.CODE, tests=tests).with_difficulty(1)
    maths_seed = Problem.create_seed("Find $2^3$.", "8").with_difficulty(1)
    fields = {"origin": "request", "evidence": Evidence.EXECUTED, "solution": "It is 1024.", "program": "print(2**10)"}
    teacher_row = maths_seed.create_child("increase", Engine.MODEL, "Find $2^{10}$.", "1024", **fields)
    lake = Lake("s3://tables/dashboard")
    lake.create_tables()
    write_problems(lake, code_seed, maths_seed, teacher_row.with_difficulty(2))
    kafka_options["prefix"] += "dashboard."
    with connect_secure_cluster(kafka_options) as cluster:
        cluster.create_topics()
        cluster.write_records(Topic.SCREENED_TEACHER, [b"{}"] * 3)
    (tmp_path / "funicular.toml").write_text(f'lake = "{lake.uri}"\n' + format_kafka_section(kafka_options))

    with serve_dashboard(cwd=tmp_path) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()

        def expect_text(selector, text):
            expect(page.locator(selector)).to_contain_text(text, timeout=60_000)

        page.goto(url)
        expect_text("[data-stage=verify]", "3 on teacher")
        expect_text(".tiles", "from 2 seeds")
        page.goto(f"{url}#/problems/{code_seed.id}")
        expect_text(".answer pre", program)
        expect_text(".tests pre", tests)
        page.goto(f"{url}#/problems?engine=model&evidence=executed")
        page.locator("tbody a").click()
        expect_text(".program", teacher_row.program)
        page.get_by_role("button", name="Withdraw…").click()
        page.get_by_label("Note").fill("too easy")
        page.locator("dialog .danger").click()
        expect_text(".reject", "too easy")
        wait_until(lambda: len(lake.read_arrow("problems")) == 2)
        page.goto(f"{url}#/rejects?reason=withdrawn")
        expect_text(".reject", "too easy")
    assert set(lake.read_values("problems", ["id"])) == {(code_seed.id,), (maths_seed.id,)}
    assert [path.name for path in tmp_path.iterdir()] == ["funicular.toml"]


@pytest.mark.parametrize(
    ("invalid_options", "expected_message"),
    [({"prefix": "another."}, "Authorization failed"), ({"prefix": "team.b.", "replication": 3}, "replication factor")],
)
def test_failed_topic_creation_is_reported(kafka_options, invalid_options, expected_message):
    with (
        connect_secure_cluster(kafka_options | invalid_options) as cluster,
        pytest.raises(UserError, match=expected_message),
    ):
        cluster.create_topics()


def test_backlog_is_fetched_after_group_coordinator_is_lost(kafka_options, monkeypatch):
    """Simulate the loss of one of several brokers by caching a coordinator id that does not exist."""
    monkeypatch.setattr("funicular.infra.kafka.cluster.RETRY_TIMEOUT_S", 10)
    with connect_secure_cluster(kafka_options) as cluster:
        cluster.create_topics()
        expected_backlogs = cluster.fetch_backlog(INPUT_TOPICS)
        cached_coordinators = cluster._admin._manager.cluster._coordinators
        assert cached_coordinators
        cached_coordinators.update(dict.fromkeys(cached_coordinators, 7))
        assert cluster.fetch_backlog(INPUT_TOPICS) == expected_backlogs
