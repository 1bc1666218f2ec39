"""Twenty rounds of the loop with a simulated student that learns."""

from collections import Counter

from funicular.cli.seed_files import SeedFiles
from funicular.processors.agents.registry import BUILTIN_AGENTS
from harness.simulated_learner import ROUTING_POLICIES, compute_learnable_share, simulate_rounds

STARTER_SEEDS = list(SeedFiles.from_starter_set())


def count_learnable_rows(results):
    return sum(result.learnable_count for result in results)


async def test_downward_rewrites_double_learnable_share_for_weak_student():
    # Like GSM8K problems, these have at least two steps.
    seeds = [seed for seed in STARTER_SEEDS if (seed.solution or "").count("=") >= 2]
    both_ways, always_up, up_from_passes = [
        await simulate_rounds(seeds, 0.06, policy, rows_per_round=40) for policy in ROUTING_POLICIES
    ]
    assert compute_learnable_share(both_ways) >= 2 * compute_learnable_share(always_up)
    assert count_learnable_rows(both_ways) > count_learnable_rows(up_from_passes)
    assert both_ways[-1].capacity > max(always_up[-1].capacity, up_from_passes[-1].capacity)


async def test_difficulty_tracks_growing_capacity_using_all_agents_and_most_families():
    results = await simulate_rounds(STARTER_SEEDS, 0.2, rows_per_round=60)
    assert results[-1].capacity > 4 * results[0].capacity
    assert all(0.5 < result.median_difficulty / result.capacity < 2 for result in results)
    assert compute_learnable_share(results) > 0.55

    rows = [row for result in results for row in result.rows]
    agent_counts = Counter(row.agent for row in rows)
    assert all(agent_counts[agent] > len(rows) / 8 for agent in BUILTIN_AGENTS)
    assert len({row.root_id for row in rows}) > len(STARTER_SEEDS) / 2
