import random
import time

import pytest

from funicular.schemas.problem import Problem, Subject
from support.word_problems import AGENTS, ENGINE, create_seed, generate_children, load_starter_seeds

STATEMENT = "Una has 6 crates with 14 jars in each crate. She sells 9 jars. How many jars does Una have left?"


@pytest.mark.parametrize(
    "solution",
    [
        "She has 6 crates * 14 jars = <<6*14=84>>84 jars.\nThat leaves 84 - 9 = <<84-9=75>>75.\n#### 75",
        "She has 6 x 14 = 84 jars, so 84 – 9 = 75 are left.",
        "6*14-9=75",
        "(6 × 14) − 9 = 75",
    ],
)
def test_worked_arithmetic_gives_a_graph(solution):
    seed = create_seed(STATEMENT, 75, solution)
    assert seed.graph.startswith('{"type":"story"')
    assert seed.subject is Subject.PREALGEBRA
    assert seed.skills == ("subtraction", "multiplication", "multi_step")
    assert (seed.level, round(seed.difficulty, 1)) == (1, 0.2)
    assert "<<" not in seed.solution


@pytest.mark.parametrize("answer", ["1,080", "1080.0", "$1080", "1080 (beads)"])
def test_answer_formats_are_recognized(answer):
    assert create_seed("Una threads 40 rows of 27 beads. How many beads is that?", answer, "40*27=1080").graph


@pytest.mark.parametrize(
    ("answer", "solution"),
    [
        (76, "<<6*14=84>>84, then <<84-9=75>>75"),
        (75, "<<6*14=85>>85, then <<85-10=75>>75"),
        (75, "It is 75."),
        (75, "<<75=75>>75"),
        (75, "<<6/0=75>>75"),
        (75, "<<len('a'*75)=75>>75"),
        (5, "40/7=5 r5"),
        (75, None),
    ],
)
def test_solution_that_does_not_compute_the_answer_gives_no_graph(answer, solution):
    seed = create_seed(STATEMENT, answer, solution)
    assert seed.graph is None
    assert "<<" not in (seed.solution or "")


def test_seed_metadata_is_preserved():
    seed = create_seed(STATEMENT, 75, "6*14-9=75", subject=Subject.ALGEBRA, difficulty=2.5, level=3, skills=("crates",))
    assert (seed.subject, seed.difficulty, seed.level, seed.skills) == (Subject.ALGEBRA, 2.5, 3, ("crates",))
    assert create_seed(STATEMENT, 75, "6*14-9=75", level=3).level == 3


def test_supplied_graph_is_discarded():
    other_graph = load_starter_seeds()[0].graph
    assert (
        create_seed(STATEMENT, 75, "6*14-9=75", graph=other_graph).graph
        == create_seed(STATEMENT, 75, "6*14-9=75").graph
    )
    assert ENGINE.read_seed(Problem.create_seed(STATEMENT, "75", graph=other_graph)).graph is None


@pytest.mark.parametrize(
    "solution",
    [
        " ".join(f"<<{2**n}+{2**n}={2 ** (n + 1)}>>" for n in range(60)),
        "(" * 2_900 + "1+1=2",
        "1+" * 1_400 + "1=1401",
        "9" * 2_900 + "*1=1",
        "<<" * 40_000,
    ],
    ids=["doubling", "parentheses", "long sum", "long number", "unclosed annotations"],
)
def test_oversized_solution_is_rejected_quickly(solution):
    start_time = time.process_time()
    assert create_seed(STATEMENT, 2**60, solution).graph is None
    assert time.process_time() - start_time < 1


def test_starter_seeds_have_graphs_and_a_range_of_difficulties():
    seeds = load_starter_seeds()
    assert len({seed.id for seed in seeds}) == len(seeds) >= 60
    assert all(seed.graph and seed.solution.endswith(f"The answer is {seed.answer}.") for seed in seeds)
    assert min(seed.difficulty for seed in seeds) < 0.11 < 0.5 < max(seed.difficulty for seed in seeds)


def test_problem_without_a_graph_has_no_children():
    seed = create_seed("What is the capital of Peru?", "Lima", None)
    assert not [child for agent in AGENTS for child in generate_children(agent, seed, 1)]


def test_unknown_agent_gives_no_child():
    assert ENGINE.rewrite_problem("translate", create_seed(STATEMENT, 75, "6*14-9=75"), random.Random(0)) is None
