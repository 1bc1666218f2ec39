"""Checks that the starter seeds match the current wordings. Run this file as a script to regenerate them."""

import json
from collections import defaultdict
from pathlib import Path
from random import Random

from funicular import infra
from funicular.processors.exact.operator_graphs import SUBJECTS, OperatorGraphEngine
from funicular.processors.exact.operator_graphs.encoding import decode_graph
from funicular.processors.exact.operator_graphs.rendering import render_problem
from funicular.schemas.problem import Agent, Problem

ENGINE = OperatorGraphEngine()
STARTER_PATH = Path(infra.__file__).parent / "starter" / "subjects.jsonl"
ROWS = [json.loads(line) for line in STARTER_PATH.read_text().splitlines()]


def render_row(row):
    graph, wording_seed = decode_graph(row["graph"])
    question, answer, solution = render_problem(graph, wording_seed)
    subject = graph.root.operator.subject.value
    return {"question": question, "answer": answer, "solution": solution, "subject": subject, "graph": row["graph"]}


def load_seeds():
    return [ENGINE.read_seed(Problem.create_seed(row["question"], row["answer"], graph=row["graph"])) for row in ROWS]


def test_each_row_matches_its_rendered_graph():
    assert [render_row(row) for row in ROWS] == ROWS


def test_each_subject_has_easy_and_hard_seeds():
    difficulties_by_subject = defaultdict(list)
    for seed in load_seeds():
        difficulties_by_subject[seed.subject].append(seed.difficulty)
    assert difficulties_by_subject.keys() == set(SUBJECTS)
    for subject, difficulties in difficulties_by_subject.items():
        assert len(difficulties) >= 8 and min(difficulties) < 0.4 and max(difficulties) > 1.5, subject


def test_every_seed_can_be_reduced_and_reversed():
    for seed in load_seeds():
        for agent in (Agent.REDUCE, Agent.REVERSE):
            assert any(ENGINE.rewrite_problem(agent, seed, Random(attempt)) for attempt in range(3)), seed.statement


if __name__ == "__main__":
    STARTER_PATH.write_text("".join(json.dumps(render_row(row)) + "\n" for row in ROWS))
