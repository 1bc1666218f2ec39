"""Screening and exclusion of hinted and composed rows."""

import pytest
from msgspec.structs import replace

from funicular.processors.exact.hints import create_hinted_child, list_hints
from funicular.processors.screening import Screen
from funicular.processors.screening.exclusion import ExclusionPolicy
from funicular.processors.text.derived_statements import append_hint
from funicular.schemas.outcomes import RejectionReason
from funicular.schemas.problem import Agent, Problem
from funicular.schemas.revisions import create_next_revision
from funicular.schemas.settings.screening import ScreeningSettings
from support.worked_problems import create_composed_row, create_hinted_row, create_worked_seed

PARENT, COMPONENT_SEED = create_worked_seed(3), create_worked_seed(5)
COMPONENT = replace(create_worked_seed(7), root_id=COMPONENT_SEED.id, ancestors=(COMPONENT_SEED.id,))


def test_hinted_copy_is_accepted_once():
    solution = "Count the melons in all of the crates first. That gives 17 * 6 - 16 = 86."
    seed, screen = replace(PARENT, solution=solution), Screen(ScreeningSettings(near_duplicate_similarity=0.3))
    child = create_hinted_child(Agent.REDUCE, seed, list_hints(seed)[0])
    assert screen.check_problem(seed) is None
    assert screen.check_problem(replace(child, hint_fraction=None)).reason == RejectionReason.NEAR_DUPLICATE
    assert screen.check_problem(child) is None
    assert screen.check_problem(replace(child, origin="another request")).reason == RejectionReason.DUPLICATE


def test_short_holdout_matches_with_a_hint_on_either_side():
    statement = "Simplify $(3x + 4)^2$."
    hinted_statement = append_hint(statement, "Expand the square, and then collect the terms.")
    for holdout, candidate in ((statement, hinted_statement), (hinted_statement, statement)):
        screen = Screen.from_holdouts([(holdout, "test.jsonl")], ScreeningSettings())
        assert screen.check_problem(Problem.create_seed(candidate, "1")).reason == RejectionReason.HOLDOUT


@pytest.mark.parametrize(
    ("policy", "expected_reason"),
    [
        (ExclusionPolicy(held_out_ids={COMPONENT.id}), RejectionReason.HOLDOUT),
        (ExclusionPolicy(held_out_ids={COMPONENT_SEED.id}), RejectionReason.HOLDOUT),
        (ExclusionPolicy(rejected_ids={COMPONENT_SEED.id}), RejectionReason.WITHDRAWN),
        (ExclusionPolicy(seed_revisions={COMPONENT_SEED.id: 1}), RejectionReason.SUPERSEDED),
    ],
)
def test_exclusion_of_a_component_reaches_the_composed_row_and_its_descendants(policy, expected_reason):
    composed_row = create_composed_row(PARENT, COMPONENT)
    for row in (
        composed_row,
        create_hinted_row(composed_row),
        create_composed_row(composed_row, create_worked_seed(9)),
    ):
        assert policy.get_exclusion_reason(row).reason == expected_reason
    assert policy.get_exclusion_reason(PARENT) is None


def test_row_composed_from_the_corrected_seed_is_not_superseded():
    composed_row = create_composed_row(PARENT, create_next_revision(COMPONENT_SEED, COMPONENT_SEED))
    assert ExclusionPolicy(seed_revisions={COMPONENT_SEED.id: 1}).get_exclusion_reason(composed_row) is None
