"""Token accounting for events that become dead letters."""

import sys

from funicular.infra.lake.queries.totals import read_statistics
from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.settings.pipeline import OrderSettings
from funicular.schemas.topics import Topic
from funicular.streams.operations.audit import run_audit
from funicular.streams.operations.retry import replay_dead_letters
from funicular.streams.pending_events import read_dead_letters
from harness.factory import WRONG_RESPONSE, wait_until

ATTEMPT_COUNT = 2
POISON_RESPONSE = "poison " * 2000  # long enough to be stored by reference
# Runs the command with a SOLVE stage that fails after its model call, if a response is `POISON_RESPONSE`.
FAULT_INJECTION_SCRIPT = f"""#!{sys.executable}
import sys
from funicular.cli.main import main
from funicular.streams.stages.solve import SolveStage

handle_event = SolveStage.handle_event

async def handle_event_with_fault(self, candidate):
    outputs = await handle_event(self, candidate)
    if "poison" in outputs[0][1].attempts[0].response:
        raise RuntimeError("injected fault")
    return outputs

SolveStage.handle_event = handle_event_with_fault
if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
"""


def count_tokens(factory):
    return read_statistics(factory.lake, OrderSettings()).tokens


def test_dead_letters_count_toward_budget_once_and_fail_run(factory):
    student, cluster = factory.enter_context(SimulatedServer(lambda *_: POISON_RESPONSE)), factory.connect_cluster()
    factory.executable = factory.directory / "funicular_with_fault"
    factory.executable.write_text(FAULT_INJECTION_SCRIPT)
    factory.executable.chmod(0o755)
    seed_file = factory.write_seeds({"question": "What is the fourth smallest of the prime numbers?", "answer": "7"})
    tokens_per_call = 9 + ATTEMPT_COUNT * 2000
    flags = ("--student", student.url, "--attempts", ATTEMPT_COUNT)

    result = factory.run_command("run", seed_file, *flags, "--max-tokens", 1000, expected_exit_code=1)
    assert "spent the budget" in result.stderr and "injected fault" in result.stderr
    assert (student.request_count, count_tokens(factory)) == (1, tokens_per_call)

    run = factory.start_command("run", *flags, "--max-tokens", "none")
    wait_until(lambda: "Waiting for `funicular ingest`" in factory.log_path.read_text())
    assert "Queued" not in factory.log_path.read_text() and student.request_count == 1

    assert replay_dead_letters(cluster) == 1  # it fails again, with a new call
    wait_until(lambda: count_tokens(factory) == 2 * tokens_per_call)
    (dead_letter,) = read_dead_letters(cluster)[1]
    cluster.write_records(Topic.RANKED, [dead_letter.payload])  # a redelivery, which uses the cached completions
    wait_until(lambda: len(read_dead_letters(cluster)[1]) == 2)

    student.respond = lambda *_: WRONG_RESPONSE
    assert replay_dead_letters(cluster) == 2
    wait_until(lambda: factory.read_rows())
    run.terminate()
    assert run.wait(60) == 1
    assert (student.request_count, count_tokens(factory)) == (3, 2 * tokens_per_call + 9 + ATTEMPT_COUNT * 4)
    assert not run_audit(factory.lake, cluster).faults
