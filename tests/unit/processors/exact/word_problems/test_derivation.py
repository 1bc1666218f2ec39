"""A seed gets a graph only if its arithmetic solves its statement."""

import random

import pytest

from funicular.processors.exact.word_problems.graph import WordProblemGraph
from funicular.processors.exact.word_problems.seed_text import SeedText
from funicular.schemas.problem import Agent, Problem, Subject
from support.word_problems import AGENTS, ENGINE, create_seed, generate_children, select_constructed

STATEMENT = "Una has 6 crates with 14 jars in each crate. She sells 9 jars. How many jars does Una have left?"
INCIDENTAL_ARITHMETIC = [
    (
        "Find the number of subsets of $\\{1, \\ldots, 8\\}$ with property $P$.",
        "There are 8 subsets of size one and 9 others. In total, there are $8+9=17$.",
    ),
    (
        "In how many ways can 8 rooks stand on a board so that each attacks exactly one other?",
        "The symmetric case gives 8 ways, and the other case gives 9. That makes 8 + 9 = 17.",
    ),
    ("What is the largest prime that no sum of distinct squares equals?", "A search shows that it is 12 + 5 = 17."),
    ("Let $a$ and $b$ be the roots of $t^2 - 17t + 72$. Find $a + b$.", "8+9=17"),
    ("If $x$ and $y$ are the least solutions above 8 and 9, find their sum.", "Both bounds are met, so $8+9=17$."),
]


@pytest.mark.parametrize(("statement", "solution"), INCIDENTAL_ARITHMETIC)
def test_incidental_arithmetic_gives_no_graph_and_no_child(statement, solution):
    seed = create_seed(statement, 17, solution)
    assert (seed.graph, seed.level, seed.subject) == (None, None, Subject.OTHER)

    stored_seed = Problem.create_seed(
        statement, "17", solution=solution, graph=WordProblemGraph(SeedText(statement, solution)).to_json()
    )
    assert not any(ENGINE.rewrite_problem(agent, stored_seed, random.Random(0)) for agent in AGENTS)


@pytest.mark.parametrize(
    ("statement", "solution"),
    [
        (STATEMENT, "She starts with $6 * 14 = 84$ jars, and then she has $84 - 9 = 75$ left."),
        (f"Una is 31. {STATEMENT}", "She has 6 x 14 = 84 jars, so she has 84 - 9 = 75 left."),
        ("A pen costs $25 and a bag costs $50. What do both cost?", "The pen and the bag cost $25 + $50 = $75."),
        ("A square has a perimeter of 300 m. How long is a side?", "300/4=75"),
        ("Share 150 pens between 2 boxes. How many are in each?", "Each has <<150//2=75>>75 pens."),
    ],
)
def test_arithmetic_that_solves_the_statement_gives_a_graph(statement, solution):
    assert create_seed(statement, 75, solution).graph


def test_constructed_child_is_prealgebra_for_any_seed_subject():
    seed = create_seed(STATEMENT.replace("jars", "pencils"), 75, "6*14-9=75", subject=Subject.COUNTING_AND_PROBABILITY)
    children = select_constructed(generate_children(Agent.REDUCE, seed))
    assert {child.subject for child in children} == {Subject.PREALGEBRA}
