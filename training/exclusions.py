"""Loads the `ExclusionPolicy` from the lake."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from ..infra.lake import Lake
from ..infra.lake.queries.exclusions import read_review_rejections, read_statements
from ..infra.lake.queries.seeds import read_seed_revisions
from ..processors.screening.exclusion import ExclusionPolicy, HoldoutMatcher
from ..schemas.problem import Problem

POLICY_TABLES = ("holdouts", "quarantine", "reviews", "seeds")


def load_holdout_matcher(lake: Lake) -> HoldoutMatcher:
    return HoldoutMatcher(lake.read_values("holdouts", ["id", "statement", "source"]))


def reload_policy(policy: ExclusionPolicy, lake: Lake, table_names: Iterable[str]) -> ExclusionPolicy:
    """Return `policy` with the data from `table_names`, a subset of `POLICY_TABLES`, reloaded."""
    for table_name in table_names:
        match table_name:
            case "holdouts":
                policy = replace(policy, holdouts=load_holdout_matcher(lake))
            case "quarantine":
                policy = replace(policy, held_out_ids={row_id for (row_id,) in lake.read_values(table_name, ["id"])})
            case "reviews":
                policy = replace(policy, rejected_ids=read_review_rejections(lake))
            case "seeds":
                policy = replace(policy, seed_revisions=read_seed_revisions(lake))
    return policy


def load_exclusion_policy(lake: Lake, statements: Iterable[tuple[str, str]] = ()) -> ExclusionPolicy:
    """Return the current policy, extended to exclude the rows in `statements` that copy a holdout.

    `statements` has (id, statement) pairs. The descendants of a matching row are also excluded. This covers copies that
    `quarantine` may not list yet, or that exist only in an old table version.
    """
    policy = reload_policy(ExclusionPolicy(), lake, POLICY_TABLES)
    return replace(policy, held_out_ids=policy.held_out_ids | policy.holdouts.find_matching_ids(statements))


def filter_excluded_problems(lake: Lake, problems: Collection[Problem]) -> list[Problem]:
    """Return those of `problems` that the current policy allows."""
    ancestor_ids = {ancestor_id for problem in problems for ancestor_id in problem.lineage[:-1]}
    policy = load_exclusion_policy(lake, read_statements(lake, ancestor_ids))
    return [problem for problem in problems if policy.get_exclusion_reason(problem) is None]
