"""Recovery from kills, poison events and outages, on real Kafka and Delta."""

import json
import os
import shutil
import signal
from random import Random

import psutil

from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.events import DeadLetter, decode_event
from funicular.schemas.topics import Topic
from harness.factory import WRONG_RESPONSE, FactoryDriver, wait_until


def is_alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def test_killed_run_stops_its_broker_and_resumes_without_lost_or_duplicate_rows(tmp_path):
    rng = Random(0)
    with (
        FactoryDriver(tmp_path) as factory,
        SimulatedServer(lambda *_: WRONG_RESPONSE, latency=lambda: rng.lognormvariate(-1.5, 1)) as student,
    ):
        run = factory.start_command("run", "--student", student.url)
        wait_until(lambda: factory.count_generated_rows() > 80)
        assert "lag" in json.loads(factory.run_command("status", "--json").stdout)  # uses the run's broker
        child_processes = psutil.Process(run.pid).children(recursive=True)
        assert sum(process.name() == "java" for process in child_processes) == 1
        os.kill(run.pid, signal.SIGKILL)
        wait_until(lambda: not any(map(is_alive, child_processes)), 10)
        ids_before_restart = {row["id"] for row in factory.read_rows()}
        row_limit = factory.count_generated_rows() + 300

        factory.run_command("run", "--rows", row_limit)
        assert factory.count_generated_rows() >= row_limit
        assert ids_before_restart <= {row["id"] for row in factory.read_rows()}
        factory.assert_invariants()


def test_seeds_are_requeued_after_broker_data_is_deleted(tmp_path):
    with FactoryDriver(tmp_path) as factory, SimulatedServer(lambda *_: WRONG_RESPONSE) as student:
        rows = [
            {"question": f"Ann has {n} pens and buys 3. How many has she?", "answer": f"{n}+3={n + 3}\n#### {n + 3}"}
            for n in (4, 9)
        ]
        result = factory.run_command("ingest", factory.write_seeds(*rows, rows[0]))
        assert "Added 2 seeds (1 " in result.stderr
        shutil.rmtree(factory.home / "kafka")
        factory.run_command("run", "--student", student.url, "--rows", 2)
        assert len(factory.read_rows(where="depth = 0")) == 2


def test_poison_events_become_dead_letters_and_can_be_replayed(factory):
    cluster = factory.connect_cluster()
    poison_payloads = {
        Topic.SEEDS: b"\xff not JSON",
        Topic.PROPOSED: b'{"type": "candidate", "v": 99}',
        Topic.RANKED: b"[" * 100_000,
        Topic.CURATED: b'{"type": "curated"}',
    }
    for topic, payload in poison_payloads.items():
        cluster.write_records(topic, [payload])
    factory.run_command("run", "--student", factory.start_student().url, "--rows", 20)
    records = cluster.read_records([(Topic.DEAD, 0, 0, len(poison_payloads))])
    dead_letters = [decode_event(record.value, DeadLetter) for record in records]
    assert {dead_letter.topic: dead_letter.payload for dead_letter in dead_letters} == poison_payloads
    assert any("upgrade" in dead_letter.error for dead_letter in dead_letters)
    assert json.loads(factory.run_command("status", "--json").stdout)["dead"] == len(poison_payloads)
    factory.assert_invariants()

    assert "Replayed 4 dead letters" in factory.run_command("retry").stderr
    assert "Replayed 0 dead letters" in factory.run_command("retry").stderr
    (whole_topic,) = cluster.fetch_backlog({"unused_group": [Topic.SEEDS]})
    assert [record.value for record in cluster.read_records([whole_topic[1:]])].count(poison_payloads[Topic.SEEDS]) == 2


def test_audit_reports_deleted_and_duplicated_rows(factory):
    factory.run_command("run", "--student", factory.start_student().url, "--rows", 20)
    assert not json.loads(factory.run_command("audit", "--json").stdout)["faults"]
    rows = sorted(factory.lake.read_rows("problems"), key=lambda row: row.depth)
    deleted_row, duplicated_row = rows[-1], rows[-2]
    factory.lake.delete_rows("problems", f"id = '{deleted_row.id}'")
    factory.lake.append_rows("problems", [duplicated_row])
    faults = {
        fault["kind"]: fault["examples"]
        for fault in json.loads(factory.run_command("audit", "--json", expected_exit_code=1).stdout)["faults"]
    }
    assert faults == {
        "lost": [f"request {deleted_row.origin}"],
        "diagnosed but missing from problems": [deleted_row.id],
        "doubled in problems": [duplicated_row.id],
    }


def test_student_server_errors_are_retried_and_never_graded(factory):
    student = factory.start_student(lambda problem: 1.0, latency=lambda: 0.05)
    run = factory.start_command("run", "--student", student.url, "--rows", 150)
    wait_until(lambda: student.request_count > 20)
    for fault in ("429", "503", "reset", "malformed"):
        student.inject_fault(fault, times=3)
    assert run.wait(200) == 0, factory.log_path.read_text()
    assert {row["verdict"] for row in factory.read_rows("attempts")} == {"correct"}
    factory.assert_invariants()
