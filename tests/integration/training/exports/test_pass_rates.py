"""An export filters only on pass rates that the current student measured without early stopping."""

from msgspec.structs import replace

from funicular.schemas.outcomes import Attempt, Verdict
from funicular.schemas.problem import Route, Subject
from support.rows import create_curated_event, create_seed

RATE_FILTER = ("--min-pass-rate", 0.2, "--max-pass-rate", 0.8)


def create_diagnosed_event(problem, pass_count, attempt_count, checkpoint="base", **fields):
    verdicts = [Verdict.CORRECT] * pass_count + [Verdict.WRONG] * (attempt_count - pass_count)
    route = Route.UP if 2 * pass_count > attempt_count else Route.DOWN
    event = create_curated_event(problem, route, checkpoint, **fields)
    return replace(
        event,
        diagnosis=replace(event.diagnosis, pass_rate=pass_count / attempt_count, attempts=attempt_count),
        attempts=tuple(Attempt(response="A reply.", verdict=verdict) for verdict in verdicts),
    )


def test_export_fails_on_early_stopped_rates_until_they_are_measured(exporter, capsys):
    medium_problem, easy_problem, measured_problem = (
        create_seed(0),
        create_seed(1),
        create_seed(2, subject=Subject.ALGEBRA),
    )
    version = exporter.write_rows(
        create_diagnosed_event(medium_problem, 2, 2),
        create_diagnosed_event(easy_problem, 3, 4),
        create_diagnosed_event(measured_problem, 4, 8),
    )
    path = exporter.directory / "filtered.jsonl"
    command = ("export", "--format", "rl", "--out", path, "--split", "all", *RATE_FILTER)
    assert exporter.run_command(*command) == 2
    message = capsys.readouterr().err
    assert "2 selected problems have fewer than 8 attempts" in message and "funicular run --measure" in message
    assert not path.exists()
    assert exporter.export_ids("rl", *RATE_FILTER, "--measured-only") == {measured_problem.id}
    assert exporter.export_ids("rl", *RATE_FILTER, "--subject", "algebra") == {measured_problem.id}
    assert len(exporter.export_ids("rl")) == 3

    retests = (
        create_diagnosed_event(medium_problem, 5, 8, retest=True),
        create_diagnosed_event(easy_problem, 8, 8, retest=True),
    )
    exporter.write_rows(*retests)
    exporter.write_rows(*retests)  # a replay
    assert len(exporter.lake.read_arrow("diagnoses")) == 5
    exporter.lake.compact_table("problems")
    rates = {
        record["id"]: (record["pass_rate"], record["attempts"])
        for record in exporter.export_records("rl", *RATE_FILTER)
    }
    assert rates == {medium_problem.id: (5 / 8, 8), measured_problem.id: (0.5, 8)}
    assert exporter.run_command(*command, "--version", version) == 2
    assert exporter.run_command(*command, "--attempts", 16) == 2


def test_fixed_attempt_count_becomes_default_minimum(exporter):
    exporter.write_rows(create_diagnosed_event(create_seed(0), 2, 4), create_diagnosed_event(create_seed(1), 4, 4))
    assert exporter.export_ids("rl", *RATE_FILTER) == {create_seed(0).id}


def test_pass_rate_filter_ignores_rates_of_earlier_student(exporter, capsys):
    stale_problem, retested_problem, new_problem = map(create_seed, range(3))
    version = exporter.write_rows(
        create_diagnosed_event(stale_problem, 4, 8, "old"), create_diagnosed_event(retested_problem, 4, 8, "old")
    )
    exporter.write_rows(
        create_diagnosed_event(retested_problem, 8, 8, "new", retest=True),
        create_diagnosed_event(new_problem, 3, 8, "new"),
    )
    assert exporter.export_ids("rl", *RATE_FILTER) == {new_problem.id}
    assert "1: only an earlier student attempted it" in capsys.readouterr().err
    assert exporter.export_ids("rl", *RATE_FILTER, "--version", version) == {stale_problem.id, retested_problem.id}
    checkpoints = {record["id"]: record["checkpoint"] for record in exporter.export_records("rl")}
    assert checkpoints == {stale_problem.id: "old", retested_problem.id: "new", new_problem.id: "new"}
