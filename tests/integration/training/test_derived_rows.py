"""Hinted and composed rows in the lake, in exports and in training batches."""

import json

import pytest
from msgspec.structs import replace

from funicular.infra.lake.corrections import delete_superseded_rows
from funicular.infra.lake.withdrawal import delete_rejected_problems
from funicular.schemas.problem import Pool, Problem
from funicular.schemas.settings.training import TrainingMethod
from funicular.training.pools import read_pools
from funicular.training.splits import FamilySplit, is_held_out
from funicular.training.student import StudentJob
from support.lake import write_problems
from support.training import reject_in_review
from support.worked_problems import create_composed_row, create_hinted_row, create_worked_seed

SEEDS = [create_worked_seed(number) for number in range(3, 40)]
# Both are in the train split at a share of 0.1. At 0.5, only `COMPONENT` is in the test split.
PARENT = next(seed for seed in SEEDS if not is_held_out(seed.id, 0.5))
COMPONENT = next(seed for seed in SEEDS if is_held_out(seed.id, 0.5) and not is_held_out(seed.id, 0.1))
COMPOSED_ROW = create_composed_row(PARENT, COMPONENT)
HINTED_ROW = replace(create_hinted_row(COMPOSED_ROW), pool=Pool.TRAIN)


@pytest.fixture
def home(home):
    write_problems(home.lake, PARENT, COMPONENT, COMPOSED_ROW, HINTED_ROW)
    return home


def export_records(home, *flags):
    path = home.directory / "sft.jsonl"
    assert home.run_command("export", "--format", "sft", "--out", path, *flags) == 0
    return {record["id"]: record for record in map(json.loads, path.read_text().splitlines())}


def test_quarantine_of_a_component_moves_and_restores_the_composed_rows(home):
    original_rows = set(home.lake.read_rows("problems"))
    write_problems(home.lake, seed := Problem.create_seed("What is 14 + 27?", "41"))
    write_problems(home.lake, composed_row := create_composed_row(COMPOSED_ROW, seed))
    path = home.write_seed_file("test.jsonl", seed.statement)
    assert home.run_command("holdout", "add", path) == 0
    assert set(home.lake.read_rows("problems")) == original_rows
    assert home.run_command("holdout", "remove", path) == 0
    assert home.lake.read_problems([composed_row.id]) == {composed_row.id: composed_row}


def test_withdrawal_of_a_component_deletes_the_composed_rows_and_omits_them_from_old_versions(home):
    version = home.lake.get_version("problems")
    reject_in_review(home.lake, COMPONENT.id)
    delete_rejected_problems(home.lake)
    assert home.read_ids() == [PARENT.id]
    assert export_records(home, "--hints", "--version", version).keys() == {PARENT.id}


def test_correction_of_a_component_deletes_the_composed_rows(home):
    delete_superseded_rows(home.lake, {COMPONENT.id: 1})
    assert home.read_ids() == [PARENT.id]


def test_hinted_row_is_exported_only_on_request_and_marked(home):
    assert HINTED_ROW.id not in export_records(home)
    records = export_records(home, "--hints")
    assert (records[PARENT.id]["hint_fraction"], records[HINTED_ROW.id]["hint_fraction"]) == (
        0,
        HINTED_ROW.hint_fraction,
    )
    assert records[HINTED_ROW.id]["messages"][-1] == records[COMPOSED_ROW.id]["messages"][-1]


def test_sft_skips_a_hinted_row_and_grpo_uses_it(home):
    for method in TrainingMethod:
        job = StudentJob(home.create_settings(method=method), home.lake)
        batch = job.select_batch(home.lake.get_version("problems"), {}, 0)
        assert (HINTED_ROW.id in {row.problem.id for row in batch.rows}) == (method == TrainingMethod.GRPO)


def test_composed_row_is_in_neither_split_after_a_new_share_separates_its_families(home):
    pools = read_pools(home.lake, home.create_settings(held_out_share=0.5), home.lake.get_version("problems"))
    assert [[row.problem.id for row in rows] for rows in (pools.rows, pools.held_out)] == [[PARENT.id], [COMPONENT.id]]
    assert export_records(home, "--hints", "--test-share", 0.5).keys() == {PARENT.id}


def test_export_of_a_composed_row_fixes_the_split_of_its_components(home):
    assert export_records(home, "--no-seeds").keys() == {COMPOSED_ROW.id}
    assert not FamilySplit(home.lake, 0.5).is_test(COMPONENT.id)
