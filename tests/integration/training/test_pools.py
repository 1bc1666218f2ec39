from collections import Counter

import pytest

from funicular.schemas.problem import Engine, Pool, Problem
from funicular.training.pools import read_pools, sample_batch
from funicular.training.splits import is_held_out
from funicular.training.validation_pool import remove_from_validation
from support.training import reject_in_review


def load_pools(home, version=None, **training_settings):
    """Read the pools of `home`, by default from the newest version and with no held-out families."""
    version = home.lake.get_version("problems") if version is None else version
    return read_pools(home.lake, home.create_settings(**{"held_out_share": 0.0} | training_settings), version)


def load_batch(home, training_counts=None, random_seed=0, **training_settings):
    pools, settings = load_pools(home, **training_settings), home.create_settings(**training_settings)
    return sample_batch(pools, pools.rows, settings.training, training_counts or {}, random_seed)


def get_ids(problems_or_rows):
    return {getattr(item, "problem", item).id for item in problems_or_rows}


def count_by_pool(rows):
    return Counter(row.diagnosis.pool for row in rows)


def create_reduced_child(parent, statement, answer):
    return parent.create_child("reduce", Engine.EXACT, statement, answer, pool=Pool.TRAIN)


@pytest.mark.parametrize(
    ("train_count", "retired_count", "expected_counts"),
    [(200, 100, (80, 20)), (40, 100, (40, 10)), (200, 5, (95, 5)), (30, 0, (30, 0))],
)
def test_batch_is_80_percent_train_pool_and_20_percent_review(home, train_count, retired_count, expected_counts):
    home.add_problems(train_count)
    home.add_problems(retired_count, Pool.RETIRED, 1.0)
    home.add_problems(10, Pool.VALIDATION)
    batch = load_batch(home, rows=100)
    assert count_by_pool(batch) == Counter({Pool.TRAIN: expected_counts[0], Pool.RETIRED: expected_counts[1]})
    assert len(get_ids(batch)) == len(batch)


def test_sampling_prefers_learnable_and_untrained_rows_and_is_deterministic(home):
    learnable_problems = home.add_problems(100, pass_rate=0.5, difficulty=0.2)
    too_hard_problems = home.add_problems(100, difficulty=3.0)
    assert len(get_ids(load_batch(home, rows=50)) & get_ids(too_hard_problems)) <= 2
    training_counts = {problem.id: 2 for problem in learnable_problems[:50]}
    assert len(get_ids(load_batch(home, training_counts, rows=30)) & training_counts.keys()) < 10
    assert load_batch(home, rows=30) == load_batch(home, rows=30) != load_batch(home, random_seed=1, rows=30)


def test_newest_diagnosis_determines_pool(home):
    problems = home.add_problems(6, Pool.VALIDATION)
    home.write_diagnoses(problems[:2], Pool.TRAIN, 0.0, "student-1")
    home.write_diagnoses(problems[2:3], Pool.RETIRED, 1.0, "student-1")
    assert count_by_pool(load_pools(home).rows) == {Pool.TRAIN: 2, Pool.RETIRED: 1, Pool.VALIDATION: 3}


def test_hardest_rows_replace_empty_train_pool_and_are_removed_from_validation(home):
    home.add_problems(30, Pool.RETIRED, 1.0, difficulty=0.1)
    hard_problems = home.add_problems(7, Pool.RETIRED, 1.0, difficulty=0.9)
    validation_problems = home.add_problems(3, Pool.VALIDATION, 0.5)
    batch = load_batch(home)
    assert get_ids(batch[:10]) == get_ids(hard_problems + validation_problems)
    for _ in range(2):  # the second call must write nothing
        remove_from_validation(home.lake, get_ids(batch))
    assert count_by_pool(load_pools(home).rows) == {Pool.RETIRED: 37, Pool.TRAIN: 3}
    assert len(home.read_ids("diagnoses")) == 43


def test_rows_after_pinned_version_are_not_read(home):
    pinned_problems, version = home.add_problems(5), home.lake.get_version("problems")
    home.add_problems(5)
    assert get_ids(load_pools(home, version).rows) == get_ids(pinned_problems)


def test_no_family_is_in_both_splits(home):
    seeds = home.add_problems(100)
    home.write_problems([create_reduced_child(seed, home.create_problem().statement, "7") for seed in seeds])
    pools = load_pools(home, held_out_share=0.2)
    train_root_ids, test_root_ids = ({row.problem.root_id for row in rows} for rows in (pools.rows, pools.held_out))
    assert 10 < len(test_root_ids) < 30 and len(pools.held_out) == 2 * len(test_root_ids)
    assert train_root_ids == {seed.id for seed in seeds if not is_held_out(seed.id, 0.2)}
    assert train_root_ids.isdisjoint(test_root_ids)
    assert len(load_pools(home, held_out_share=0.2, held_out_rows=7).held_out) == 7


def test_later_holdout_excludes_its_copies_and_their_descendants(home):
    template = (
        "A ferry carries {} cars on each crossing and makes {} crossings a day. How many cars does it carry daily?"
    )
    holdout = Problem.create_seed(template.format(12, 5), "60")
    copy = Problem.create_seed(template.format(30, 4), "120")
    home.write_problems([holdout, copy, create_reduced_child(copy, "What is 30 times 4?", "120")])
    unrelated_problems = home.add_problems(3)
    home.lake.add_holdouts([holdout])
    assert get_ids(load_pools(home).rows) == get_ids(unrelated_problems)


def test_row_rejected_in_review_is_excluded_before_it_is_deleted(home):
    rejected_problem, *other_problems = home.add_problems(3)
    reject_in_review(home.lake, rejected_problem.id)
    assert get_ids(load_pools(home).rows) == get_ids(other_problems)
