import asyncio
import shutil
from random import Random

import pytest

from funicular.cli.dashboard.overview import read_overview
from funicular.schemas.problem import Route
from funicular.schemas.settings import Settings
from support.lake import write_events, write_problems
from support.rows import create_curated_event, create_seed


def simulate_route(problem, ability, rng):
    pass_probability = 1 / (1 + (problem.difficulty / ability) ** 2.5)
    return Route.UP if rng.random() < pass_probability else Route.DOWN


def test_estimates_match_simulated_ability_per_checkpoint_and_subject(lake):
    rng = Random(0)
    true_abilities = {("z", "algebra"): 0.3, ("z", "geometry"): 1.0, ("a", "algebra"): 0.8, ("a", "geometry"): 2}
    for (checkpoint, subject), ability in true_abilities.items():
        problems = [
            create_seed(rng.random(), subject=subject).with_difficulty(10 ** rng.uniform(-1, 0.7)) for _ in range(200)
        ]
        events = [
            create_curated_event(problem, simulate_route(problem, ability, rng), checkpoint) for problem in problems
        ]
        write_events(lake, *events)
    overview = read_overview(lake, Settings())
    assert overview["current"] == "a"
    assert [estimate.checkpoint for estimate in overview["ability"]] == ["z", "z", "a", "a"]
    abilities = {(estimate.checkpoint, estimate.subject): estimate.ability for estimate in overview["ability"]}
    assert abilities == pytest.approx(true_abilities, rel=0.25)
    assert sum(row["rows"] for row in overview["spread"]) == 400


async def test_overview_refreshes_after_write_and_returns_503_without_lake(lake, open_client):
    client = await open_client()
    write_problems(lake, create_seed())
    async with asyncio.timeout(30):
        while (await (await client.get("/api/overview")).json() or {}).get("seeds") != 1:
            await asyncio.sleep(0.05)
        shutil.rmtree(lake.get_table_uri("problems"))
        while (response := await client.get("/api/overview")).status != 503:
            await asyncio.sleep(0.05)
    assert lake.uri in await response.text()
