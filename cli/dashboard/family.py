"""The family tree on the problem page."""

from collections import defaultdict, deque
from collections.abc import Collection
from typing import Any

from ...infra.lake import Lake
from ...infra.lake.queries.problems import read_family_summaries
from .problems import ProblemNotFoundError, render_summary

MAX_RELATIVES = 24

type _ChildIds = defaultdict[str | None, list[str]]  # by parent id; the seed is the child of None


def read_family(lake: Lake, root_id: str, problem_id: str, rejected_ids: Collection[str]) -> dict[str, Any]:
    """Return the family's size, the problem's descendant count, and its ancestors and nearest relatives in preorder."""
    family = read_family_summaries(lake, root_id)
    member_ids = family["id"].to_pylist()
    parent_ids = dict(zip(member_ids, family["parent_id"].to_pylist(), strict=True))
    child_ids: _ChildIds = defaultdict(list)
    for member_id in sorted(parent_ids.keys() - rejected_ids):
        child_ids[parent_ids[member_id]].append(member_id)
    reachable_ids = _list_descendants(None, child_ids)
    if problem_id not in reachable_ids:
        raise ProblemNotFoundError("The problem is not in this family. It may have been withdrawn in review.")
    visible_ids = _select_nearest_relatives(problem_id, parent_ids, child_ids)
    row_indexes = {member_id: index for index, member_id in enumerate(member_ids)}
    rows = [
        family.slice(row_indexes[member_id], 1).to_pylist()[0]
        for member_id in reachable_ids
        if member_id in visible_ids
    ]
    return {
        "size": len(reachable_ids),
        "descendants": len(_list_descendants(problem_id, child_ids)),
        "members": [render_summary(row) | {"hidden": len(set(child_ids[row["id"]]) - visible_ids)} for row in rows],
    }


def _list_descendants(ancestor_id: str | None, child_ids: _ChildIds) -> list[str]:
    """Return the ids of the descendants of `ancestor_id` in preorder. None selects the whole family."""
    descendant_ids, stack = [], child_ids[ancestor_id][::-1]
    while stack:
        member_id = stack.pop()
        descendant_ids.append(member_id)
        stack += reversed(child_ids[member_id])
    return descendant_ids


def _select_nearest_relatives(problem_id: str, parent_ids: dict[str, str | None], child_ids: _ChildIds) -> set[str]:
    """Return the problem and all its ancestors, extended by breadth-first search up to `MAX_RELATIVES` ids."""
    queue = deque([problem_id])
    while parent_id := parent_ids[queue[-1]]:
        queue.append(parent_id)
    selected_ids = set(queue)
    while queue and (free_slots := MAX_RELATIVES - len(selected_ids)) > 0:
        new_ids = [child_id for child_id in child_ids[queue.popleft()] if child_id not in selected_ids][:free_slots]
        selected_ids.update(new_ids)
        queue += new_ids
    return selected_ids
