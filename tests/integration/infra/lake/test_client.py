import pytest
from msgspec.structs import replace

from funicular.infra.lake.queries.training import read_reasoning
from support.lake import write_problems
from support.rows import create_seed


@pytest.mark.parametrize("unknown_id_count", [0, 1000])
def test_rows_are_read_by_short_and_long_id_lists(lake, unknown_id_count):
    first, second, unrequested = (create_seed(number) for number in range(3))
    write_problems(lake, replace(first, reasoning="Let me think."), second, replace(unrequested, reasoning="Other."))
    problem_ids = [first.id, second.id, first.id, *(f"it's, \\ '); --{index}" for index in range(unknown_id_count))]

    problems = lake.read_problems(problem_ids)

    assert {problem_id: row.statement for problem_id, row in problems.items()} == {
        first.id: first.statement,
        second.id: second.statement,
    }
    assert read_reasoning(lake, problem_ids) == {first.id: "Let me think."}


def test_empty_id_list_reads_no_row(lake):
    write_problems(lake, create_seed(0))
    assert lake.read_problems([]) == {}
