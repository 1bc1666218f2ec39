import pytest

from funicular.cli.dashboard.family import MAX_RELATIVES, read_family
from funicular.cli.dashboard.problems import search_problems
from funicular.infra.lake.queries.problems import SearchQuery
from funicular.schemas.problem import Problem, Route
from support.lake import write_events, write_problems
from support.rows import create_child, create_curated_event, create_seed


def search_ids(lake, **filters):
    return [row["id"] for row in search_problems(lake, SearchQuery(**filters), rejected_ids=()).rows]


def test_search_text_is_matched_literally(lake):
    special_texts = ["100%", "a_b", r"\frac", r"\\", "it's", "' OR '1'='1", r"\' --", '"x"', "(.*)", "ÉCOLE", "$1; ?"]
    problems = [
        Problem.create_seed(f"Find {text} here", "1").with_difficulty(1)
        for text in [*special_texts, "1000", "axb", "frac"]
    ]
    write_problems(lake, *problems)
    for text in [*special_texts, "%", "_", "\\", "'", "école", "FIND", "\x00"]:
        expected_ids = {problem.id for problem in problems if text.lower() in problem.statement.lower()}
        assert set(search_ids(lake, text=text)) == expected_ids, text
    assert search_ids(lake, agent="seed' OR '1'='1") == []
    assert search_ids(lake, text=problems[3].id) == [problems[3].id]


async def test_pagination_returns_each_match_once_during_writes(lake, open_client):
    older_seeds = [create_seed(number) for number in range(40)]
    newer_seeds = [create_seed(number) for number in range(40, 60)]
    write_events(lake, *map(create_curated_event, older_seeds), create_curated_event(create_seed(99), Route.UP))
    write_problems(lake, *newer_seeds)
    client, returned_ids, cursor = await open_client(), [], {}
    while cursor is not None:
        page = await (await client.get("/api/problems", params={"route": "down", **cursor})).json()
        returned_ids += [row["id"] for row in page["rows"]]
        cursor = page["next"]
        write_problems(lake, create_seed(100 + len(returned_ids)))
    assert returned_ids == sorted(seed.id for seed in newer_seeds) + sorted(seed.id for seed in older_seeds)


@pytest.mark.parametrize("query", ["level=1 OR 1=1", "subject=x", "before=now", "text=" + "a" * 201, "sql=1"])
async def test_invalid_search_query_returns_400(open_client, query):
    client = await open_client()
    assert (await client.get(f"/api/problems?{query}")).status == 400


def test_large_family_is_truncated_but_keeps_ancestors_and_counts(lake):
    root = create_seed()
    root_children = [create_child(root, number=number) for number in range(50)]
    parent = root_children[-1]
    problem = create_child(parent)
    children = [create_child(problem, number=number) for number in range(30)]
    write_problems(lake, root, *root_children, problem, *children, create_child(children[0]), create_seed(1))
    family = read_family(lake, root.id, problem.id, rejected_ids=())
    assert (family["size"], family["descendants"], len(family["members"])) == (83, 31, MAX_RELATIVES)
    assert [(row["id"], row["hidden"]) for row in family["members"][:2]] == [(root.id, 49), (parent.id, 0)]
    assert read_family(lake, root.id, problem.id, rejected_ids={children[0].id})["descendants"] == 29
