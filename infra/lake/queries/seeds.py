"""Queries on the `seeds` table, which has one row for each revision of a seed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from ....schemas.problem import Problem
from ....schemas.revisions import get_revision
from ..client import Lake
from ..sql import build_in_condition

# A first revision is matched by id. A later revision is matched by origin, because all revisions share the id.
_UNFINISHED_SEEDS_SQL = """
SELECT problem FROM seeds LEFT ANTI JOIN (
    SELECT id AS finished_key FROM problems WHERE parent_id IS NOT NULL
    UNION ALL SELECT unnest([id, origin]) FROM problems WHERE parent_id IS NULL
    UNION ALL SELECT unnest([id, origin]) FROM quarantine
    UNION ALL SELECT unnest([problem_id, origin]) FROM rejects WHERE agent = 'seed'
) ON coalesce(seeds.origin, seeds.id) = finished_key"""

decode_problem = msgspec.json.Decoder(Problem).decode


def read_seed_revisions(lake: Lake) -> dict[str, int]:
    """Return the newest revision number of each seed that has more than one, by seed id."""
    rows = lake.read_values("seeds", ["id", "origin"], "origin IS NOT NULL")
    return dict(sorted((seed_id, get_revision(origin)) for seed_id, origin in rows))


def read_seed_histories(lake: Lake, seed_ids: Iterable[str]) -> dict[str, list[Problem]]:
    """Return the revisions of each seed in `seed_ids`, oldest first."""
    rows = lake.read_values("seeds", ["problem"], build_in_condition("id", seed_ids))
    histories = defaultdict(list)
    for seed in sorted((decode_problem(text) for (text,) in rows), key=lambda seed: get_revision(seed.origin)):
        histories[seed.id].append(seed)
    return histories


def find_unfinished_seeds(lake: Lake) -> Iterator[Problem]:
    """Yield the accepted seeds that are not in `problems`, `quarantine` or `rejects`."""
    for batch in lake.run_query(_UNFINISHED_SEEDS_SQL, "seeds", "problems", "quarantine", "rejects").to_batches():
        yield from map(decode_problem, batch["problem"].to_pylist())


def sample_unfinished_seeds(lake: Lake, max_count: int) -> tuple[list[Problem], int]:
    """Return up to `max_count` of the seeds of `find_unfinished_seeds`, evenly spaced, and the number of all."""
    column = lake.run_query(_UNFINISHED_SEEDS_SQL, "seeds", "problems", "quarantine", "rejects")["problem"]
    indexes = range(0, len(column), len(column) // max_count + 1)
    return [decode_problem(column[index].as_py()) for index in indexes], len(column)
