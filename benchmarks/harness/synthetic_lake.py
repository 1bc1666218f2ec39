"""A synthetic lake of any size, built column by column. Texts come from the exact engine; other values are random."""

from datetime import UTC, datetime, timedelta
from importlib import resources
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from deltalake import write_deltalake

from funicular.infra.lake import TABLES, Lake
from funicular.infra.lake.columns import get_arrow_schema, to_arrow
from funicular.processors import exact, ranker
from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.schemas.events import RewriteRequest
from funicular.schemas.problem import Engine, Problem
from funicular.streams.operations.seed_loading import read_seeds

# Each family is a binary tree in heap order. One commit adds the same member of every family, so that each family is
# spread over all files of the table.
FAMILY_SIZE = 40
AGENT_NAMES = list(BUILTIN_AGENTS)
CHECKPOINTS = ["base", "student-1", "student-2", "student-3"]
REJECTION_REASONS = ["duplicate"] * 3 + ["template_cap"] * 2 + ["near_duplicate"]
ATTEMPTS_PER_PROBLEM = 2
SEED_COLUMNS = {"agent": "seed", "engine": None, "evidence": "given", "strategy": None}
USAGE = [{"stage": "solve", "role": "student", "calls": 1, "prompt_tokens": 90, "completion_tokens": 160, "cost": 0.0}]


def build_synthetic_lake(uri, row_count):
    """Write `row_count` problems with random ids, each with a diagnosis and attempts, and a fifth as many rejects."""
    lake = Lake(str(uri))
    lake.create_tables()
    rng, templates, family_count = np.random.default_rng(0), _generate_problems(), row_count // FAMILY_SIZE
    ids_by_member = [_generate_ids(rng, family_count) for _ in range(FAMILY_SIZE)]
    for member_index, problem_ids in enumerate(ids_by_member):
        ancestor_ids = [ids_by_member[index] for index in _list_ancestor_indexes(member_index)]
        checkpoint_index = member_index * len(CHECKPOINTS) // FAMILY_SIZE
        problems = templates.take(rng.integers(len(templates), size=family_count))
        ability = 0.35 * 1.3**checkpoint_index
        pass_probabilities = 1 / (1 + (problems["difficulty"].to_numpy() / ability) ** 2.5)
        is_correct = rng.random((ATTEMPTS_PER_PROBLEM, family_count)) < pass_probabilities
        commit_columns = {
            "checkpoint": CHECKPOINTS[checkpoint_index],
            "created_at": datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=member_index),
        }
        diagnosis_columns = commit_columns | {
            "route": pa.array(np.where(is_correct.all(0), "up", "down")),
            "pass_rate": pa.array(is_correct.mean(0)),
            "attempts": ATTEMPTS_PER_PROBLEM,
            "pool": "train" if member_index % 3 else "validation",
        }
        problem_columns = {name: problems[name] for name in problems.column_names} | {
            "id": problem_ids,
            "origin": _generate_ids(rng, family_count),
            "root_id": ids_by_member[0],
            "parent_id": ancestor_ids[-1] if ancestor_ids else None,
            "depth": len(ancestor_ids),
            "ancestors": _zip_columns(ancestor_ids, family_count),
            **({} if ancestor_ids else SEED_COLUMNS),
        }
        for name in ("statement", "solution", "graph"):  # unique values prevent Parquet dictionary encoding
            problem_columns[name] = _append_row_numbers(problems[name], member_index * family_count, name == "graph")
        _append_rows(lake, "problems", family_count, problem_columns | diagnosis_columns)

        diagnosis_ids = _generate_ids(rng, family_count)
        diagnosis_columns |= {"id": diagnosis_ids, "problem_id": problem_ids, "failures": 0, "usage": USAGE}
        _append_rows(lake, "diagnoses", family_count, diagnosis_columns)
        attempt_columns = {
            "problem_id": problem_ids,
            "diagnosis_id": diagnosis_ids,
            "response": problem_columns["solution"],
        }
        for is_attempt_correct in is_correct:
            _append_attempts(lake, rng, is_attempt_correct, commit_columns | attempt_columns)
        reject_count = family_count // 5
        _append_rejects(lake, rng, reject_count, commit_columns | {"parent_id": problem_ids[:reject_count]})
    return lake


def _append_attempts(lake, rng, is_correct, columns):
    generated_columns = {
        "id": _generate_ids(rng, len(is_correct)),
        "verdict": pa.array(np.where(is_correct, "correct", "wrong")),
    }
    constant_columns = {"truncated": False, "lucky": False, "tokens": 80, "grader": "synthetic"}
    _append_rows(lake, "attempts", len(is_correct), columns | generated_columns | constant_columns)


def _append_rejects(lake, rng, row_count, columns):
    generated_columns = {
        "id": _generate_ids(rng, row_count),
        "origin": _generate_ids(rng, row_count),
        "reason": pa.array(rng.choice(REJECTION_REASONS, row_count)),
        "agent": pa.array(rng.choice(AGENT_NAMES, row_count)),
    }
    constant_columns = {"stage": "screen", "engine": "exact", "usage": []}
    _append_rows(lake, "rejects", row_count, columns | generated_columns | constant_columns)


def _generate_problems(count=1500):
    """Return an Arrow table of `count` exact rewrites of the starter seeds."""
    paths = sorted(map(str, (resources.files("funicular.infra") / "starter").iterdir()))
    seeds = [ranker.parse_seed(seed) for path in paths if path.endswith(".jsonl") for seed in read_seeds(path)]
    rng, children = Random(0), []
    while len(children) < count:
        request = RewriteRequest(
            id=str(rng.random()), agent=rng.choice(AGENT_NAMES), engine=Engine.EXACT, parent=rng.choice(seeds)
        )
        child = exact.rewrite_problem(BUILTIN_AGENTS[request.agent], request)
        if isinstance(child, Problem):
            children.append(ranker.complete_rating(child))
    return to_arrow(children)


def _list_ancestor_indexes(member_index):
    """Return the heap indexes of the ancestors of `member_index`, root first."""
    parent_index = (member_index - 1) // 2
    return [*_list_ancestor_indexes(parent_index), parent_index] if member_index else []


def _generate_ids(rng, count):
    return pa.array(np.frombuffer(rng.bytes(16 * count).hex().encode(), "S32")).cast(pa.string())


def _append_row_numbers(texts, first_number, is_json):
    """Make each of `texts` unique by appending its row number, as a "row" key if `is_json`."""
    numbers = pa.array(np.arange(first_number, first_number + len(texts))).cast(pa.string())
    if is_json:
        return pc.binary_join_element_wise(pc.utf8_slice_codeunits(texts, 0, -1), ',"row":', numbers, "}", "")
    return pc.binary_join_element_wise(texts, " (No. ", numbers, ")", "")


def _zip_columns(columns, row_count):
    """Return a list array whose row i contains element i of each array in `columns`."""
    values = pa.concat_arrays([pa.array([], pa.string()), *columns])
    row_major_indexes = np.arange(len(values)).reshape(len(columns), row_count).T.ravel()
    return pa.ListArray.from_arrays(np.arange(row_count + 1) * len(columns), values.take(row_major_indexes))


def _append_rows(lake, table_name, row_count, columns):
    """Commit `row_count` rows. Each value in `columns` is an Arrow array, or a scalar that every row gets."""

    def build_column(field):
        value = columns.get(field.name)
        is_array = isinstance(value, pa.Array | pa.ChunkedArray)
        return value if is_array else pa.repeat(pa.scalar(value, field.type), row_count)

    schema = get_arrow_schema(TABLES[table_name])
    table = pa.table(list(map(build_column, schema)), schema=schema)
    write_deltalake(lake.get_table_uri(table_name), table, mode="append")
