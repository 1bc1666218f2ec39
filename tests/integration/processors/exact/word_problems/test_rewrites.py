"""Invariants of the rewrite agents, mostly checked on random walks to depth 12 from the starter seeds."""

import random
import re
from collections import Counter
from fractions import Fraction

import msgspec
import pytest
import sympy

from funicular.processors.exact.word_problems.arithmetic import evaluate_tree
from funicular.processors.exact.word_problems.entities import find_people
from funicular.processors.exact.word_problems.graph import WordProblemGraph
from funicular.schemas.problem import Agent, Engine
from support.word_problem_oracles import evaluate_equations, find_numbers, solve_statement
from support.word_problems import (
    AGENTS,
    ENGINE,
    create_seed,
    generate_children,
    get_descendants,
    load_starter_seeds,
    run_random_walks,
    select_constructed,
)


def test_labels_match_an_independent_solver():
    children = select_constructed(get_descendants())
    solved_children = [
        (child, answer) for child in children if (answer := solve_statement(child.statement)) is not None
    ]
    assert len(solved_children) > 250
    assert [child.statement for child, answer in solved_children if answer != Fraction(child.answer)] == []


def test_solutions_have_correct_equations_and_end_with_the_answer():
    for child in get_descendants():
        assert all(
            computed_value == stated_value for computed_value, stated_value in evaluate_equations(child.solution)
        ), child.solution
        *_, last_step, answer_line = child.solution.splitlines()
        assert answer_line == f"The answer is {child.answer}."
        assert re.search(rf"= {child.answer}\b", last_step), child.solution


def test_hidden_given_is_the_only_root_of_its_equation():
    inverse_children = [child for child in get_descendants() if "working_backward" in child.skills]
    assert len(inverse_children) > 500
    for child in inverse_children[::10]:
        if child.solution.startswith("That comes to"):
            graph = msgspec.json.decode(child.graph, type=WordProblemGraph)
            left, right = ("x" if leaf.name == graph.hidden_leaf else leaf.value for leaf in graph.tree[1:])
            left_side, result = f"{left} {graph.tree.symbol} {right}", evaluate_tree(graph.tree)
        else:
            left_side, result = re.search(r"tells us that (.+) = (\d+)\.", child.solution).groups()
        expression = sympy.sympify(left_side.replace("×", "*"), rational=True)
        assert sympy.solve(expression - int(result)) == [sympy.Rational(child.answer)]
        assert int(result) in find_numbers(child.statement)


def test_text_has_no_markup_or_grammatical_errors():
    error_pattern = re.compile(
        r"[{}<>|\[\]]|  | [.,?]|\b1 \w+s\b|\b0\b|-\d|\ba [aeio]|\ban [^aeiouh]|\b(\w+) \1\b|\. [a-z]|another some"
    )
    for child in get_descendants():
        assert child.statement.endswith("?") and child.statement.count("?") == 1, child.statement
        assert not error_pattern.search(child.statement), child.statement
        assert not re.search(r"[{}<>|\[\]]", child.solution), child.solution


@pytest.mark.parametrize(
    ("agent", "expected_sign"), [(Agent.REDUCE, -1), (Agent.REVERSE, 0), (Agent.INCREASE, 1), (Agent.DIVERSIFY, 0)]
)
def test_difficulty_changes_in_the_direction_of_the_agent(agent, expected_sign):
    rewrites = [rewrite for rewrite in run_random_walks() if rewrite.agent == agent and rewrite.child]
    assert len(rewrites) > 500
    for _, parent, child in rewrites:
        assert (child.difficulty > parent.difficulty) - (child.difficulty < parent.difficulty) == expected_sign
        assert (child.parent_id, child.agent, child.engine) == (parent.id, agent, Engine.EXACT)
        assert child.statement != parent.statement


def test_rewrites_rarely_fail_above_the_minimum_difficulty():
    rewrites = run_random_walks()
    failure_counts = Counter(agent for agent, parent, child in rewrites if not child and parent.difficulty > 0.13)
    assert failure_counts.total() < len(rewrites) / 200, failure_counts


@pytest.mark.parametrize("agent", AGENTS)
def test_random_seed_determines_the_child(agent):
    parent = load_starter_seeds()[39]
    children = generate_children(agent, parent)
    assert children == generate_children(agent, parent)
    assert len({child.id for child in children}) >= (4 if agent == Agent.REVERSE else 30)


def test_reduce_reaches_a_small_one_step_problem_within_three_rewrites():
    multi_step_seeds = [seed for seed in load_starter_seeds() if "multi_step" in seed.skills]
    reduced_problems = []
    for random_seed, problem in enumerate(multi_step_seeds * 10):
        rng = random.Random(random_seed)
        while "multi_step" in problem.skills:
            problem = ENGINE.rewrite_problem(Agent.REDUCE, problem, rng)
        reduced_problems.append(problem)
    assert max(problem.depth for problem in reduced_problems) <= 3
    assert max(max(find_numbers(problem.statement)) for problem in reduced_problems) <= 60
    assert max(len(problem.statement.split()) for problem in reduced_problems) <= 45
    assert len({re.sub(r"\d+", "#", problem.statement) for problem in reduced_problems}) > 0.9 * len(reduced_problems)


def test_increase_adds_one_step_in_each_of_twelve_rewrites():
    for random_seed, problem in enumerate(load_starter_seeds()[:14] * 3):
        rng = random.Random(random_seed)
        for expected_step_count in range(2, 14):
            problem = ENGINE.rewrite_problem(Agent.INCREASE, problem, rng)
            assert len(evaluate_equations(problem.solution)) == expected_step_count, problem.solution


def test_reduce_follows_the_target_difficulty():
    parent = max(load_starter_seeds(), key=lambda seed: seed.difficulty)
    assert max(child.difficulty for child in generate_children(Agent.REDUCE, parent, difficulty=0.1)) < 0.16
    assert min(child.difficulty for child in generate_children(Agent.REDUCE, parent, difficulty=0.4)) > 0.3


@pytest.mark.parametrize("target_difficulty", [None, 0.05, 0.1])
def test_reduce_keeps_at_least_one_calculation(target_difficulty):
    statement = "Una has 3 crates of 14 pens and sells 2 crates. How many pens remain?"
    seed_with_factor_one = create_seed(statement, 14, "3-2=1. 1*14=14.")
    parents = [seed_with_factor_one] * 20 + [child for child in get_descendants() if child.difficulty < 0.16][:150]
    children = [child for parent in parents for child in generate_children(Agent.REDUCE, parent, 2, target_difficulty)]
    assert children
    assert [child.statement for child in children if " = " not in child.solution] == []


def test_reduce_keeps_the_people_and_the_topic():
    seed = create_seed(
        "Marisol has 7 jars with 30 pebbles in each. She loses 16 pebbles. How many pebbles does she have?",
        194,
        "7*30=210. 210-16=194.",
    )
    statements = [child.statement for child in generate_children(Agent.REDUCE, seed)]
    assert all("pebble" in statement for statement in statements)
    assert all("Marisol" in statement for statement in statements if find_people(statement))
    assert sum("Marisol" in statement for statement in statements) > len(statements) / 3


def test_forward_solution_starts_with_a_calculation():
    children = [child for child in select_constructed(get_descendants()) if "working_backward" not in child.skills]
    assert len(children) > 1000
    assert all(" = " in child.solution.splitlines()[0] for child in children)


def test_multi_step_inverse_solution_defines_its_variable():
    skills = {"working_backward", "multi_step"}
    children = [child for child in select_constructed(get_descendants()) if skills <= set(child.skills)]
    assert len(children) > 100
    assert all(child.solution.startswith("Let x be the number that we want.") for child in children)


def test_one_step_inverse_solution_is_the_inverse_operation():
    seed = create_seed("Una hoards 12 pens and mislays 5. How many pens remain?", 7, "12-5=7")
    children = [child for child in generate_children(Agent.REVERSE, seed) if child.answer == "12"]
    assert children
    assert all(child.solution == "That comes to 7 + 5 = 12.\nThe answer is 12." for child in children)
