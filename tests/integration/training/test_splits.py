"""A family never changes its split once it has been used."""

import json
from datetime import UTC, datetime

import msgspec
import pytest

from funicular.schemas.checkpoints import CheckpointRow
from funicular.schemas.errors import UserError
from funicular.schemas.settings import TrainingSettings
from funicular.streams.operations.seed_loading import read_seeds
from funicular.training.pools import read_pools
from funicular.training.rounds import train
from funicular.training.splits import FamilySplit
from support.lake import write_problems
from support.rows import create_child, create_seed
from support.training import TrainingHome

SEEDS = [create_seed(number) for number in range(40)]


def export_rows(home, split, *flags):
    path = home.directory / f"{split}.jsonl"
    assert home.run_command("export", "--format", "rl", "--out", path, "--split", split, *flags) == 0
    return [json.loads(line) for line in path.read_text().splitlines()]


def export_root_ids(home, split, share):
    return {row["root_id"] for row in export_rows(home, split, "--test-share", share)}


def read_root_ids(home, share):
    """Return the root ids of the training rows and of the held-out rows."""
    pools = read_pools(home.lake, home.create_settings(held_out_share=share), home.lake.get_version("problems"))
    return tuple({row.problem.root_id for row in rows} for rows in (pools.rows, pools.held_out))


@pytest.mark.parametrize("new_share", [0.05, 0.8])
def test_exported_families_keep_their_split_and_new_families_use_new_share(home, new_share):
    write_problems(home.lake, *SEEDS, *map(create_child, SEEDS))
    train_ids, test_ids = export_root_ids(home, "train", 0.3), export_root_ids(home, "test", 0.3)
    assert export_root_ids(home, "test", new_share) == test_ids
    assert read_root_ids(home, new_share) == (train_ids, test_ids)
    home.add_problems(200)
    assert len(read_root_ids(home, new_share)[1] - test_ids) == pytest.approx(200 * new_share, abs=15)


def test_round_records_split_of_its_families(home, fake_job):
    home.add_problems(60)
    expected_root_ids = read_root_ids(home, 0.3)
    train("student", home.create_settings(held_out_share=0.3))
    assert read_root_ids(home, 0.6) == read_root_ids(home, 0.1) == expected_root_ids


def test_migration_from_0_1_0_keeps_possibly_trained_families_in_train_split(home):
    home.add_problems(60)
    expected_root_ids = read_root_ids(home, 0.2)
    for number, share in enumerate((0.5, 0.2, 0.7), 1):
        settings = msgspec.json.encode(TrainingSettings(held_out_share=share)).decode()
        fields = {"table_version": 1, "settings": settings, "created_at": datetime.now(UTC)}
        home.lake.append_rows(
            "checkpoints", [CheckpointRow(id=str(number), kind="student", path="", promoted=False, **fields)]
        )
    assert read_root_ids(home, 0.7) == expected_root_ids


def test_concurrent_conflicting_shares_cannot_both_be_recorded(home):
    first_split, second_split = FamilySplit(home.lake, 0.1), FamilySplit(home.lake, 0.9)
    first_split.record_families(problem.id for problem in SEEDS)
    with pytest.raises(UserError, match="held_out_share"):
        second_split.record_families(problem.id for problem in SEEDS)


def test_reingested_export_keeps_its_families_for_splits_and_holdouts(home):
    write_problems(home.lake, *SEEDS, *map(create_child, SEEDS), *(create_child(parent, number=1) for parent in SEEDS))
    expected_ids = {row["id"] for row in export_rows(home, "test", "--test-share", 0.3, "--no-seeds")}
    export_rows(home, "all", "--no-seeds")
    other_home = TrainingHome(home.directory / "other")
    write_problems(other_home.lake, *read_seeds(str(home.directory / "all.jsonl")))
    assert {row["id"] for row in export_rows(other_home, "test", "--test-share", 0.3)} == expected_ids
    other_home.run_command("holdout", "add", other_home.write_seed_file("holdout.jsonl", SEEDS[0].statement))
    assert other_home.read_ids("quarantine") == sorted([create_child(SEEDS[0]).id, create_child(SEEDS[0], number=1).id])
