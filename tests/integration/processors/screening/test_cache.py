"""Test that the screen's state is restored from its cache file after a restart."""

import asyncio
import subprocess
import sys

import pytest

from funicular.infra.lake import Lake
from funicular.processors.screening import Screen
from funicular.schemas.outcomes import RejectionReason
from funicular.schemas.problem import Problem
from funicular.schemas.settings import Settings
from funicular.streams.caches import screen_cache
from funicular.streams.caches.screen_cache import ScreenCache

STATEMENT = "A ferry takes {} cars across the bay, and then 7 vans. How many vehicles does it take?"
SUBPROCESS_SCRIPT = """
import sys
from funicular.infra.lake import Lake
from funicular.schemas.problem import Problem
from funicular.schemas.settings import Settings
from funicular.streams.caches.screen_cache import ScreenCache
settings = Settings(home=sys.argv[1])
screen = ScreenCache(settings, Lake(settings.lake_uri)).load_screen()
print(len(screen))
rejections = [screen.check_problem(Problem.create_seed(text, "19")) for text in sys.argv[2:]]
print(*(rejection and rejection.reason for rejection in rejections))
"""


def create_cache(home, lake_name="lake"):
    lake = Lake(str(home / lake_name))
    lake.create_tables()
    return ScreenCache(Settings(home=str(home)), lake)


@pytest.fixture
async def cached_home(tmp_path, monkeypatch):
    monkeypatch.setattr(screen_cache, "_MIN_UNSAVED_PROBLEMS", 1)
    screen = Screen(Settings().screening)
    for car_count in range(8, 1008):
        assert screen.check_problem(Problem.create_seed(STATEMENT.format(car_count), str(car_count + 7))) is None
    save_task = asyncio.create_task(create_cache(tmp_path).save_periodically(screen))
    while not (tmp_path / "screen.cache").exists():
        await asyncio.sleep(0.01)
    save_task.cancel()
    return tmp_path


def test_cache_loaded_in_another_process_rejects_duplicates(cached_home):
    cached_statement = STATEMENT.format(12)
    texts = [
        cached_statement,
        cached_statement.upper(),
        cached_statement.replace("and then", "and after that"),
        "What is 10 plus 9?",
    ]
    process = subprocess.run(
        [sys.executable, "-c", SUBPROCESS_SCRIPT, cached_home, *texts], capture_output=True, text=True, check=True
    )
    assert process.stdout.split() == ["1000", "None", RejectionReason.DUPLICATE, RejectionReason.NEAR_DUPLICATE, "None"]


def test_cache_is_ignored_if_corrupt_or_from_another_lake(cached_home):
    assert len(create_cache(cached_home).load_screen()) == 1000
    assert len(create_cache(cached_home, "other").load_screen()) == 0
    file = cached_home / "screen.cache"
    file.write_bytes(file.read_bytes()[:-100])
    assert len(create_cache(cached_home).load_screen()) == 0
