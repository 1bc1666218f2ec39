"""Seeded children of each engine. A replayed request must produce the same child in every release."""

import json

import pytest

from funicular.infra.simulation.server import SimulatedServer
from funicular.infra.simulation.teacher import SimulatedTeacher
from harness.factory import STARTER_SEEDS_DIRECTORY, run_funicular
from harness.teacher import CODE_SEED, SEED

AGENTS = ["reduce", "reverse", "increase", "diversify"]
STARTER_FILES = {"operator_graphs": "subjects.jsonl", "word_problems": "word_problems.jsonl"}


def preview_children(agent, seed_lines, directory, *arguments):
    (directory / "seeds.jsonl").write_text("\n".join(seed_lines), encoding="utf-8")
    result = run_funicular("preview", agent, "seeds.jsonl", "--limit", 100, *arguments, cwd=directory)
    assert result.stdout, result.stderr
    return result.stdout


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("engine", STARTER_FILES)
def test_exact_engine_children_are_unchanged(engine, agent, tmp_path, assert_matches_golden):
    seed_lines = (STARTER_SEEDS_DIRECTORY / STARTER_FILES[engine]).read_text(encoding="utf-8").splitlines()[::4]
    assert_matches_golden(f"children/{engine}.{agent}.jsonl", preview_children(agent, seed_lines, tmp_path))


@pytest.mark.parametrize("agent", AGENTS)
def test_model_engine_children_are_unchanged(agent, tmp_path, assert_matches_golden):
    """The simulated teacher's replies derive from the prompt and the request seed, so this pins both."""
    seed_lines = [
        json.dumps({"problem": SEED.statement, "answer": SEED.answer}),
        json.dumps({"problem": CODE_SEED.statement, "answer": CODE_SEED.answer, "tests": CODE_SEED.tests}),
    ]
    with SimulatedServer(
        SimulatedTeacher(mislabel_rate=0, ill_posed_rate=0, solver_accuracy=1).generate_reply
    ) as server:
        children = preview_children(agent, seed_lines, tmp_path, "--teacher", server.url)
    assert_matches_golden(f"children/model.{agent}.jsonl", children)
