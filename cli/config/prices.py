"""Validation of the token prices that `max_cost` and cost reports depend on."""

from collections.abc import Iterable

from ...schemas.errors import UserError
from ...schemas.settings import ROLES, Settings

PRICE_FIELDS = ("prompt_price", "completion_price")


def check_prices(settings: Settings) -> None:
    """Raise `UserError` if `max_cost` is set, and a required price is missing or no price is above 0."""
    if settings.max_cost is None:
        return
    prices, missing_names = _get_prices(settings, ROLES), find_missing_prices(settings, ROLES)
    if missing_names or not any(prices.values()):
        names = missing_names or list(prices)
        requirement = "a price (0 for a free server) in each of" if missing_names else "a price above 0 in one of"
        raise UserError(
            f"--max-cost {settings.max_cost:g} needs {requirement} {', '.join(names)}. "
            f"Prices are per million tokens, as in `--set {names[0]}=0.5`. `--max-cost none` removes the budget"
        )


def find_missing_prices(settings: Settings, role_names: Iterable[str]) -> list[str]:
    """Return the names of the price settings that `role_names` require and lack.

    A role that uses an external server requires both prices, which may be 0. For a local model they default to 0.
    """
    return [
        name
        for name, price in _get_prices(settings, role_names).items()
        if price is None and (spec := settings.resolve_role(name.partition(".")[0]).spec) and spec.requires_prices
    ]


def _get_prices(settings: Settings, role_names: Iterable[str]) -> dict[str, float | None]:
    """Return the prices by setting name. A role without its own model has the teacher's model and prices."""
    owner_names = (name if name == "student" or getattr(settings, name).model else "teacher" for name in role_names)
    roles = {name: settings.resolve_role(name) for name in owner_names}
    return {
        f"{name}.{field}": getattr(role, field) for name, role in roles.items() if role.spec for field in PRICE_FIELDS
    }
