"""Rules for when a command may create a home directory and its lake."""

from ...infra.lake import Lake
from ...schemas.errors import UserError
from ...schemas.settings import Settings


def open_existing_lake(settings: Settings) -> Lake:
    """Open the lake, or raise `UserError` if it does not exist, so that a mistyped `--home` creates nothing."""
    lake = Lake(settings.lake_uri)
    lake.open_table("problems")
    return lake


def open_or_create_lake(settings: Settings) -> Lake:
    """Open the lake, after creating the home directory and the tables if they do not exist."""
    try:
        settings.home_path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"cannot use {settings.home} as the home directory: {error.strerror}") from error
    lake = Lake(settings.lake_uri)
    lake.create_tables()
    return lake


def open_lake_for_holdouts(settings: Settings) -> Lake:
    """Open the lake, creating it only in the default home or in an empty directory.

    Holdouts that were added to a new lake at a mistyped path would silently exclude nothing from the real lake.
    """
    home, lake = settings.home_path, Lake(settings.lake_uri)
    is_default_or_empty = settings.home == Settings().home or (home.is_dir() and not any(home.iterdir()))
    if lake.exists() or (is_default_or_empty and settings.lake is None):
        return open_or_create_lake(settings)
    raise UserError(
        f"there is no factory's lake at {lake.uri}; check --home and --lake. "
        "To create a factory there, use `funicular ingest` or `funicular run --holdout FILE`"
    )
