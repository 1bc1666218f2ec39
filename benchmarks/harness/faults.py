"""Fault injectors for a `Deployment`. Each causes a fault, waits, and makes any repair that needs an operator."""

import contextlib
import os
import shutil
import signal
import time

import psutil
from kafka import KafkaAdminClient

from funicular.infra.locks import lock_file
from funicular.schemas.events import MAX_EVENT_BYTES
from funicular.schemas.topics import Topic
from funicular.streams.runtime.faust_adapter import SESSION_TIMEOUT_S
from harness.disk_filler import fill_file_system
from harness.factory import wait_until
from harness.tiny_model import save_tiny_model


def kill_worker(deployment):
    deployment.stop_worker(deployment.rng.choice(deployment.workers))


def kill_all_processes(deployment):
    for worker in list(deployment.workers):
        for process in psutil.Process(worker.pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        deployment.stop_worker(worker)


def kill_sink_between_commit_and_ack(deployment):
    """Kill all workers just after a table commit. After `attempts` or `diagnoses`, `problems` is still unwritten."""
    table = deployment.rng.choice(["attempts", "diagnoses", "problems"])
    commit_path = f"{deployment.lake.get_table_uri(table)}/_delta_log/{deployment.lake.get_version(table) + 2:020}.json"
    deadline = time.monotonic() + 60
    while not os.path.exists(commit_path) and time.monotonic() < deadline:
        time.sleep(0.001)
    for worker in deployment.workers:
        worker.kill()
    for worker in list(deployment.workers):
        deployment.stop_worker(worker)


def kill_broker(deployment):
    _kill_broker_process(
        deployment.rng.choice(deployment.broker_nodes).directory
        if deployment.broker_nodes
        else deployment.home / "kafka"
    )


def kill_partition_leader(deployment):
    """Kill the leader of the `curated` partition, and block its restart until another broker is the leader."""
    with contextlib.closing(KafkaAdminClient(bootstrap_servers=deployment.get_cluster().hosts)) as admin:
        leader = deployment.broker_nodes[admin.describe_topics([Topic.CURATED.value])[0]["partitions"][0]["leader_id"]]
    with lock_file(leader.directory / "start.lock"):
        _kill_broker_process(leader.directory)
        deployment.wait_for_recovery()
    time.sleep(10)  # let the restarted broker catch up: a three-broker cluster tolerates only one failure


def pause_worker_past_session_timeout(deployment):
    paused_worker = deployment.rng.choice(deployment.workers)
    if len(deployment.workers) == 1:
        deployment.add_worker()
    paused_worker.send_signal(signal.SIGSTOP)
    time.sleep(SESSION_TIMEOUT_S + deployment.rng.uniform(3, 10))
    paused_worker.send_signal(signal.SIGCONT)


def add_worker(deployment):
    if len(deployment.workers) == 3:
        stop_worker(deployment)
    log_path = deployment.add_worker().log_path
    wait_until(lambda: "rows |" in log_path.read_text() or "funicular: " in log_path.read_text())


def stop_worker(deployment):
    assert deployment.stop_worker(deployment.workers[0], signal.SIGTERM) in (0, 130)


def stop_model_server(deployment):
    deployment.server.stop_listening()
    time.sleep(deployment.rng.uniform(1, 6))
    deployment.server.start_listening()


def inject_model_server_errors(deployment):
    deployment.server.inject_fault(deployment.rng.choice(["hang", "reset", "429", "malformed"]))
    time.sleep(deployment.rng.uniform(1, 5))
    deployment.server.clear_faults()


def fill_disk(deployment):
    filler_path = deployment.home / "filler"
    fill_file_system(filler_path)
    deadline = time.monotonic() + deployment.rng.uniform(3, 8)
    while time.monotonic() < deadline:  # repeat, because other processes free disk space
        fill_file_system(filler_path)
        time.sleep(0.05)
    filler_path.unlink()


def disconnect_lake(deployment):
    def set_link_target(target):
        (temporary_link := deployment.directory / "link").symlink_to(target)
        temporary_link.replace(deployment.lake_link)

    set_link_target(deployment.directory / "funicular.toml")
    time.sleep(deployment.rng.uniform(2, 8))
    set_link_target(deployment.home / "tables")


def send_invalid_events(deployment):
    payloads = [
        b"\xff\xfe not JSON",
        b'{"type": "candidate", "v": 99}',
        b'{"type": "curated"}',
        b" " * (MAX_EVENT_BYTES + 1),
    ]
    topics = [Topic.PROPOSED, Topic.RANKED, Topic.DOWN, Topic.CURATED, Topic.REJECTED, Topic.LANDED, Topic.ATTEMPTED]
    for payload in deployment.rng.sample(payloads, 2):
        deployment.get_cluster().write_records(deployment.rng.choice(topics), [payload])
        deployment.poison_event_count += 1


def delete_broker_data(deployment):
    assert not deployment.count_violations()  # audit now, because the topics are about to be deleted
    kill_all_processes(deployment)
    time.sleep(1)
    shutil.rmtree(deployment.home / "kafka")
    deployment.poison_event_count = 0


def kill_trainer(deployment):
    """Kill a training round on a tiny model, and assert that a restart resumes the round and records it once."""
    base_directory = deployment.directory / "tiny"
    command = [
        "train",
        "student",
        "--base",
        base_directory if base_directory.exists() else save_tiny_model(base_directory),
        "--rows",
        64,
        "--no-lora",
    ]
    command += ["--promote", "never", "--min-new-rows", 1, "--set", "training.held_out_share=0"]
    checkpoint_count = len(deployment.read_rows("checkpoints"))
    deployment.log_path = deployment.directory / f"trainer{time.monotonic_ns()}.log"
    trainer = deployment.start_command(*command)
    wait_until(lambda: "Step " in deployment.log_path.read_text() or trainer.poll() is not None, 240)
    trainer.kill()
    trainer.wait()
    if len(deployment.read_rows("checkpoints")) == checkpoint_count:
        assert "Resuming" in deployment.run_command(*command).stderr
    assert len(deployment.read_rows("checkpoints")) == checkpoint_count + 1


def _kill_broker_process(directory):
    for process in psutil.process_iter(["name", "cwd"]):
        if process.info["name"] == "java" and process.info["cwd"] == str(directory):
            process.kill()


def get_fault_weights(deployment):
    """Return the sampling weight of each fault that applies to `deployment`."""
    common_faults = [kill_worker, kill_all_processes, kill_sink_between_commit_and_ack, kill_broker]
    common_faults += [pause_worker_past_session_timeout, add_worker, stop_worker, disconnect_lake]
    common_faults += [stop_model_server, inject_model_server_errors, send_invalid_events]
    weights = dict.fromkeys(common_faults, 1.0) | {
        add_worker: 2.0,
        inject_model_server_errors: 2.0,
        kill_trainer: 0.2,
    }
    weights |= {kill_partition_leader: 3.0} if deployment.broker_nodes else {delete_broker_data: 0.4}
    return weights | ({fill_disk: 1.0} if deployment.disk_mb else {})
