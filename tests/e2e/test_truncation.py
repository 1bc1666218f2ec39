import json

from funicular.infra.simulation.server import SimulatedServer

TRUNCATED_CHOICE = {"message": {"role": "assistant", "content": "<think>Let me see"}, "finish_reason": "length"}


def test_run_stops_when_routes_measure_length_and_status_shows_why(factory):
    student = factory.enter_context(SimulatedServer(lambda *_: TRUNCATED_CHOICE))
    flags = ("--student", student.url, "--set", "student.max_tokens=4096")
    output = factory.run_command("run", "--rows", 5000, *flags, expected_exit_code=1).stderr
    assert "truncated at its limit of 4,096 tokens" in output and "100.0% truncated" in output
    status = json.loads(factory.run_command("status", "--json").stdout)
    assert status["truncated_share"] == 1 and status["attempts"] == status["truncated"] > 0
    assert "--set student.max_tokens=32768" in status["failure"]["error"]
