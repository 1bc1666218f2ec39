"""Test the correction of a stored seed that is ingested again with a different label."""

import pytest
from msgspec.structs import replace

from funicular.infra.lake import Lake
from funicular.infra.lake.queries.seeds import find_unfinished_seeds
from funicular.infra.lake.queries.totals import read_statistics
from funicular.infra.lake.writer import LakeWriter
from funicular.processors.corrections import is_correction
from funicular.schemas.outcomes import RejectionReason
from funicular.schemas.problem import Domain, Problem
from funicular.schemas.settings.pipeline import OrderSettings
from funicular.streams.operations.audit import run_audit
from funicular.streams.operations.ingestion import ingest_seeds
from funicular.training.exclusions import load_exclusion_policy
from support.rows import create_child, create_curated_event


def create_seed(answer, file_name="seeds.jsonl", **fields):
    return Problem.create_seed(
        "What is the ratio of 4 to 8?", answer, source=f"{file_name}, line 1", **fields
    ).with_difficulty(1)


def create_code_seed(tests):
    return create_seed("def f(): return 1", domain=Domain.CODE, tests=tests)


@pytest.mark.parametrize(
    ("history", "new_seed", "expected"),
    [
        ([create_seed("2")], create_seed("0.5"), True),
        ([create_seed("0.5")], create_seed(r"\frac{1}{2}"), False),
        ([create_seed("0.5", solution=r"\boxed{0.5}")], create_seed("0.5", solution=r"Halve: \boxed{0.5}"), False),
        ([create_seed("0.5", solution=r"\boxed{2}")], create_seed("0.5", solution=r"\boxed{0.5}"), True),
        ([create_seed("2"), create_seed("0.5", "fixes.jsonl")], create_seed("2"), False),
        ([create_seed("0.5"), create_seed("2")], create_seed("0.5"), True),
        ([create_code_seed("assert f()")], create_code_seed("assert f() == 1"), True),
    ],
)
def test_is_correction_detects_changed_labels(history, new_seed, expected):
    assert is_correction(new_seed, history, is_stored=True) == expected


def test_correction_deletes_family_and_attempts_but_keeps_token_count(factory):
    lake, cluster, order_settings = Lake(str(factory.home / "lake")), factory.connect_cluster(), OrderSettings()
    lake.create_tables()
    mislabelled_seed = create_seed("2")
    assert ingest_seeds([mislabelled_seed, create_seed("3")], lake, cluster) == (1, 1)
    LakeWriter(lake, order_settings).write_events(
        [
            create_curated_event(mislabelled_seed),
            create_curated_event(create_child(mislabelled_seed)),
            create_curated_event(create_child(create_child(mislabelled_seed))),
        ]
    )
    token_count, old_version = read_statistics(lake, order_settings).tokens, lake.get_version("problems")

    assert ingest_seeds([create_seed("0.5")], lake, cluster) == (1, 0)
    assert ingest_seeds([create_seed("0.5")], lake, cluster) == (0, 1)
    assert [len(lake.read_arrow(name)) for name in ("problems", "diagnoses", "attempts")] == [0, 0, 0]
    assert read_statistics(lake, order_settings).tokens == token_count
    policy = load_exclusion_policy(lake)
    assert all(map(policy.get_exclusion_reason, lake.read_rows("problems", version=old_version)))

    (corrected_seed,) = find_unfinished_seeds(lake)
    stale_events = [
        create_curated_event(mislabelled_seed),
        create_curated_event(create_child(mislabelled_seed)),
        create_curated_event(create_child(mislabelled_seed, number=1)),
    ]
    new_child = replace(create_child(corrected_seed), origin="request.r1")
    events = [*stale_events, create_curated_event(corrected_seed), create_curated_event(new_child), *stale_events]
    LakeWriter(lake, order_settings).write_events(events, policy.get_exclusion_reason)
    assert {(row.id, row.answer) for row in lake.read_rows("problems")} == {
        (mislabelled_seed.id, "0.5"),
        (new_child.id, "1"),
    }
    assert [row.reason for row in lake.read_rows("rejects")] == [RejectionReason.SUPERSEDED] * 4
    assert not list(find_unfinished_seeds(lake))
    assert run_audit(lake, cluster).faults == []
