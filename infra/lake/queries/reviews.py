"""Queries on the `reviews` table, and stratified sampling of problems for review."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from ....schemas.tables import ProblemRow, ReviewRow, ReviewVerdict
from ..client import Lake
from ..sql import quote_literal

type Stratum = tuple[str | None, str | None]  # (engine, evidence)

_OVERSAMPLING_FACTOR = 4
_STRATUM_SIZES_SQL = "SELECT engine, evidence, count(*) AS rows FROM problems GROUP BY 1, 2 ORDER BY 2, 1"


def read_reviews(lake: Lake) -> list[ReviewRow]:
    """Return all reviews, oldest first."""
    return sorted(lake.read_rows("reviews"), key=lambda review: review.created_at)


def delete_reviews(lake: Lake, problem_id: str) -> None:
    """Delete the acceptances and level changes of `problem_id`. A rejection is permanent."""
    lake.delete_rows("reviews", f"problem_id = {quote_literal(problem_id)} AND verdict != '{ReviewVerdict.REJECT}'")


def get_rejected_ids(reviews: Sequence[ReviewRow]) -> set[str]:
    return {review.problem_id for review in reviews if review.verdict == ReviewVerdict.REJECT}


def count_rows_by_stratum(lake: Lake) -> dict[Stratum, int]:
    rows = lake.run_query(_STRATUM_SIZES_SQL, "problems").to_pylist()
    return {(row["engine"], row["evidence"]): row["rows"] for row in rows}


def sample_unreviewed_problems(
    lake: Lake,
    stratum_sizes: Mapping[Stratum, int],
    reviews: Sequence[ReviewRow],
    sample_size: int,
    after_ids: Mapping[Stratum, str],
) -> list[ProblemRow]:
    """Return up to `sample_size` problems without a review, always taking the next from the least reviewed stratum.

    Within a stratum, problems are ordered by id. Ids are hashes, so the sample is uniform and deterministic. A stratum
    that is in `after_ids` continues after that id.
    """
    reviewed_ids = {review.problem_id for review in reviews}
    review_counts = Counter[Stratum]((review.engine, review.evidence) for review in reviews)
    fractions = {stratum: (sample_size + review_counts[stratum]) / size for stratum, size in stratum_sizes.items()}
    ranked_ids = sorted(
        (review_counts[stratum] + index, problem_id)
        for stratum, problem_ids in _find_lowest_ids(lake, fractions, reviewed_ids, after_ids).items()
        for index, problem_id in enumerate(problem_ids[:sample_size])
    )
    selected_ids = [problem_id for _, problem_id in ranked_ids[:sample_size]]
    return sorted(lake.read_problems(selected_ids, ProblemRow).values(), key=lambda row: selected_ids.index(row.id))


def _find_lowest_ids(
    lake: Lake, fractions: Mapping[Stratum, float], excluded_ids: Collection[str], after_ids: Mapping[Stratum, str]
) -> dict[Stratum, list[str]]:
    """Return the lowest ids of each stratum, sorted. With high probability they cover `fractions[stratum]` of it.

    A filter on the id range avoids sorting the whole table.
    """
    conditions = []
    for (engine, evidence), fraction in fractions.items():
        after_id = after_ids.get((engine, evidence), "0")
        end_fraction = int(after_id, 16) / 16 ** len(after_id) + _OVERSAMPLING_FACTOR * fraction
        conditions.append(
            f"({_build_equality('engine', engine)} AND {_build_equality('evidence', evidence)}"
            f" AND id > {quote_literal(after_id)} AND id < '{_compute_id_quantile(end_fraction)}')"
        )
    rows = lake.read_values("problems", ["id", "engine", "evidence"], " OR ".join(conditions) or "false")
    ids_by_stratum = defaultdict[Stratum, list[str]](list)
    for problem_id, engine, evidence in rows:
        if problem_id not in excluded_ids:
            ids_by_stratum[engine, evidence].append(problem_id)
    return {stratum: sorted(problem_ids) for stratum, problem_ids in ids_by_stratum.items()}


def _compute_id_quantile(fraction: float) -> str:
    """Return the string below which `fraction` of all hexadecimal ids sort."""
    return "g" if fraction >= 1 else f"{int(fraction * 16**12):012x}"


def _build_equality(column: str, value: str | None) -> str:
    return f"{column} IS NULL" if value is None else f"{column} = {quote_literal(value)}"
