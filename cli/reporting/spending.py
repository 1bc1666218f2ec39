"""Describes the tokens and the cost of a command's model calls."""

from collections import Counter
from collections.abc import Sequence

from ...schemas.outcomes import Usage
from ...schemas.settings import Settings
from ..config.prices import find_missing_prices


def describe_spending(usage: Sequence[Usage], row_count: int, settings: Settings) -> str:
    """Return the tokens of `usage` by role and its cost, in total and for each of `row_count` rows."""
    tokens_by_role = Counter[str]()
    for entry in usage:
        tokens_by_role[entry.role] += entry.tokens
    token_count, cost = tokens_by_role.total(), sum(entry.cost for entry in usage)
    if not token_count:
        return "Spent no tokens."
    role_counts = ", ".join(f"{role} {count:,}" for role, count in tokens_by_role.most_common())
    text = f"Spent {token_count:,} tokens ({role_counts})"
    text += f", {token_count / row_count:,.0f} per row." if row_count else "."
    if cost:
        text += f" Cost {format_cost(cost)}" + (f", {format_cost(cost / row_count)} per row." if row_count else ".")
    if missing_names := find_missing_prices(settings, tokens_by_role):
        text += f" For {'the full' if cost else 'the'} cost, set {', '.join(missing_names)}, per million tokens."
    return text


def format_cost(cost: float) -> str:
    """Return `cost` with two decimals, or with three significant digits if it is below 1."""
    return f"{cost:,.2f}" if cost >= 1 else f"{cost:.3g}"
