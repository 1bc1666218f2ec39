from funicular.infra.simulation.server import SimulatedServer
from harness.factory import WRONG_RESPONSE, wait_until


def test_steer_worker_without_models_saturates_every_student_server(factory):
    servers = [factory.enter_context(SimulatedServer(lambda *_: WRONG_RESPONSE, latency=lambda: 600)) for _ in range(3)]
    student_flags = ("--student", ",".join(server.url for server in servers), "--set", "student.concurrency=8")
    factory.start_command("run", "--stages", "steer,screen,sink", *student_flags)
    factory.start_command("run", "--stages", "verify,rank,solve", *student_flags)
    wait_until(lambda: sum(server.in_flight for server in servers) == 24)
    assert [server.peak_in_flight for server in servers] == [8, 8, 8]
