import json
import re
from collections import Counter
from random import Random
from statistics import mean

import pytest
from msgspec.structs import replace

from funicular.processors.exact.operator_graphs import SUBJECTS, OperatorGraphEngine, compose
from funicular.processors.exact.operator_graphs.encoding import decode_graph
from funicular.processors.exact.operator_graphs.graph import (
    get_questions,
    get_stated_numbers,
    recompute_with,
    walk_nodes,
)
from funicular.processors.exact.operator_graphs.inversion import UniquenessProof
from funicular.processors.exact.operator_graphs.operators import DomainError
from funicular.processors.exact.operator_graphs.relations import ANALOGUES
from funicular.processors.exact.operator_graphs.subjects import OPERATORS
from funicular.processors.grader import grade
from funicular.schemas.problem import Agent, Evidence, Problem, Strategy, Subject

ENGINE = OperatorGraphEngine()
AGENTS = [Agent.REDUCE, Agent.REVERSE, Agent.INCREASE, Agent.DIVERSIFY]
WALK_COUNT = 350
WALK_LENGTH = 12
FORMATTING_ERROR = re.compile(
    r"(?<![\d.^{_])[01](?:[a-z]\b|\\pi|\\sqrt|\\sin|\\cos)|[+-] -|--|\^1\b|\^\{1\}"  # in formulas
    r"|@|\[\[|\]\]|>>|\$\$|  | [.,]|None|\b1 (?!is|equals|meets|has)[a-z]+s\b"  # in prose
)


@pytest.fixture(scope="module")
def rewrites():
    """(parent, child) pairs from random walks that apply a random agent at each step."""
    rng = Random(5)
    pairs = []
    for _ in range(WALK_COUNT):
        parent = compose(rng.choice(SUBJECTS), rng.choice([0.2, 0.4, 0.7, 1.1, 1.6, 2.3]), rng)
        for _ in range(WALK_LENGTH):
            if child := ENGINE.rewrite_problem(rng.choice(AGENTS), parent, rng):
                pairs.append((parent, child))
                parent = child
    return pairs


def get_graph(problem):
    graph, _ = decode_graph(problem.graph)
    return graph


def count_questions(problem):
    return len(get_questions(get_graph(problem).root))


def filter_by_agent(rewrites, *agents):
    return [(parent, child) for parent, child in rewrites if child.agent in agents]


def build_graph_json(root, **fields):
    return json.dumps({"type": "calculus", "root": root, "wording": 1} | fields)


def is_solution(root, path, value):
    try:
        return recompute_with(root, path, value).value == root.value
    except DomainError, ZeroDivisionError, ValueError:  # math.comb raises ValueError for a negative argument
        return False


def test_most_rewrites_succeed_and_cover_most_operators(rewrites):
    assert len(rewrites) > 0.85 * WALK_COUNT * WALK_LENGTH
    assert max(child.depth for _, child in rewrites) == WALK_LENGTH
    assert len({skill for _, child in rewrites for skill in child.skills}) > 0.9 * len(OPERATORS)


def test_difficulty_changes_in_agent_direction(rewrites):
    assert all(child.difficulty < parent.difficulty for parent, child in filter_by_agent(rewrites, Agent.REDUCE))
    assert all(child.difficulty > parent.difficulty for parent, child in filter_by_agent(rewrites, Agent.INCREASE))
    for parent, child in filter_by_agent(rewrites, Agent.REVERSE, Agent.DIVERSIFY):
        min_ratio = 0.3 if count_questions(child) < count_questions(parent) else 2 / 3
        assert min_ratio < child.difficulty / parent.difficulty < 1.5


def test_increase_records_its_strategy(rewrites):
    increases = filter_by_agent(rewrites, Agent.INCREASE)
    assert {child.strategy for _, child in increases} == set(Strategy)
    for parent, child in increases:
        new_operator_strategies = {OPERATORS[skill].strategy for skill in child.skills if skill not in parent.skills}
        is_link = count_questions(child) > 1 and child.strategy == Strategy.THEOREM_DISGUISE
        assert child.strategy in new_operator_strategies or is_link


def test_reversed_problem_has_unique_solution_in_stated_domain(rewrites):
    proof_counts = Counter()
    subjects_with_positive_givens = (Subject.PREALGEBRA, Subject.COUNTING_AND_PROBABILITY, Subject.GEOMETRY)
    for _, child in filter_by_agent(rewrites, Agent.REVERSE):
        root, hidden_given = get_graph(child)
        proof_counts[hidden_given.proof] += 1
        if hidden_given.proof is UniquenessProof.SEARCH:
            low, high = map(int, re.findall(r"\d+", child.statement)[:2])
            domain = range(low, high + 1)
        elif hidden_given.proof is UniquenessProof.LINEAR:
            domain = range(hidden_given.value - 30, hidden_given.value + 30)
        else:
            assert "positive" in child.statement or child.subject in subjects_with_positive_givens
            domain = range(1, hidden_given.value + 30)
        solutions = [value for value in domain if is_solution(root, hidden_given.path, value)]
        assert solutions == [int(child.answer)], child.statement
    assert proof_counts.keys() == set(UniquenessProof)


def test_answer_differs_from_every_stated_given(rewrites):
    for _, child in rewrites:
        root, hidden_given = get_graph(child)
        assert [str(number) for number in get_stated_numbers(root)].count(child.answer) == (1 if hidden_given else 0)


def test_text_is_well_formed_and_solution_is_graded_correct(rewrites):
    for _, child in rewrites:
        assert not FORMATTING_ERROR.search(child.statement), child.statement
        assert not re.search(r"Determine \d+ [a-z]|more in each", child.statement), child.statement
        assert not re.search(r"[?.] [a-z]|\? (?!Give)", child.statement), child.statement
        assert not re.search(r"[+-] -|@|\[\[", child.solution), child.solution
        for text in (child.statement, child.solution):
            assert text.count("$") % 2 == 0
            assert text.count("{") == text.count("}")
        assert grade(child.answer, child.solution, child.statement) == "correct", child.solution


def test_statement_contains_every_given(rewrites):
    for _, child in rewrites:
        root, hidden_given = get_graph(child)
        givens = {abs(number) for number in get_stated_numbers(root)} - {1, hidden_given and abs(hidden_given.value)}
        assert givens <= set(map(int, re.findall(r"\d+", child.statement))), child.statement


def test_child_round_trips_through_read_seed(rewrites):
    for _, child in rewrites[::5]:
        seed = ENGINE.read_seed(Problem.create_seed(child.statement, child.answer, graph=child.graph))
        assert (seed.graph, seed.subject, seed.difficulty) == (child.graph, child.subject, child.difficulty)
        assert seed.skills == tuple(node.operator.name for _, node in walk_nodes(get_graph(child).root))
        assert child.evidence is Evidence.CONSTRUCTED


@pytest.mark.parametrize("agent", AGENTS)
def test_rewrite_is_determined_by_random_seed(agent):
    parent = compose(Subject.ALGEBRA, 0.8, Random(2))
    siblings = [ENGINE.rewrite_problem(agent, parent, Random(seed)) for seed in range(10)]
    assert siblings == [ENGINE.rewrite_problem(agent, parent, Random(seed)) for seed in range(10)]
    assert len({sibling.id for sibling in siblings}) >= 8


@pytest.mark.parametrize("subject", SUBJECTS)
@pytest.mark.parametrize("target_difficulty", [0.25, 0.6, 1.2, 1.8])
def test_compose_approximates_target_difficulty(subject, target_difficulty):
    rng = Random(1)
    problems = [compose(subject, target_difficulty, rng) for _ in range(20)]
    assert {problem.subject for problem in problems} == {subject}
    assert mean(abs(problem.difficulty / target_difficulty - 1) for problem in problems) < 0.2


@pytest.mark.parametrize("subject", SUBJECTS)
def test_reduce_reaches_low_target_difficulty(subject):
    rng = Random(3)
    parents = (compose(subject, 1.5, rng) for _ in range(20))
    children = [ENGINE.rewrite_problem(Agent.REDUCE, parent, rng, difficulty=0.2) for parent in parents]
    assert mean(child.difficulty for child in children) < 0.35


def test_diversify_changes_subject_only_to_an_analogue():
    rng, subject_change_count = Random(4), 0
    for _ in range(600):
        parent, target_subject = compose(rng.choice(SUBJECTS), rng.uniform(0.1, 1), rng), rng.choice(SUBJECTS)
        child = ENGINE.rewrite_problem(Agent.DIVERSIFY, parent, rng, target_subject)
        if child and child.subject is not parent.subject:
            assert child.subject is target_subject
            assert OPERATORS[child.skills[0]] in ANALOGUES[OPERATORS[parent.skills[0]]]
            subject_change_count += 1
    assert subject_change_count > 20


def test_increase_prefers_link_into_target_subject():
    rng = Random(4)
    parent = Problem.create_seed("?", "120", graph=build_graph_json(["combinations", [10, 3]]))
    children = [ENGINE.rewrite_problem(Agent.INCREASE, parent, rng, Subject.NUMBER_THEORY) for _ in range(20)]
    assert sum(child.subject is Subject.NUMBER_THEORY for child in children) > 10


def test_link_is_worded_as_an_expression_with_at_most_one_definition(rewrites):
    linked_children = [child for _, child in rewrites if count_questions(child) > 1]
    assert len(linked_children) > 20
    for child in linked_children:
        assert child.statement.count("Let ") <= 1, child.statement
        assert not re.search("number of (ways|orders|subsets)", child.statement), child.statement


def test_reversed_problem_states_result_grammatically(rewrites):
    ambiguous_clause = re.compile(r"= [^$]*\$ (is|equals) \$?-?\d|in (square )?(\w*metres|dollars|degrees) (is|equals)")
    for _, child in filter_by_agent(rewrites, Agent.REVERSE):
        assert not ambiguous_clause.search(child.statement), child.statement
        assert not re.search(r"\d \d|is an integer (is|equals)", child.statement), child.statement
        assert not re.search(r"(base|teams|people)\b.*positive (number|value)", child.statement), child.statement


INVALID_GRAPHS = {
    "empty": "",
    "deeply nested": "[" * 900,
    "truncated": '{"type":"calculus"',
    "unknown operator": build_graph_json(["no_such_operator", [1]]),
    "missing argument": build_graph_json(["addition", [2]]),
    "boolean argument": build_graph_json(["addition", [2, True]]),
    "float argument": build_graph_json(["addition", [2, 3.5]]),
    "argument out of range": build_graph_json(["power", [9, 10**40]]),
    "object as root": build_graph_json(["circle", [3]]),
    "number for object": build_graph_json(["circle_area", [3]]),
    "object for number": build_graph_json(["addition", [["circle", [3]], 4]]),
    "outside domain": build_graph_json(["triangle_from_sides", [4, 5, 30]]),
    "two links": build_graph_json(["lcm", [["gcd", [24, 36]], ["divisor_count", [48]]]]),
    "unlisted link": build_graph_json(["power_remainder", [7, ["divisor_count", [360]], 5]]),
    "hidden given in link": build_graph_json(["divisor_count", [["lcm", [12, 20]]]], hidden=[0, 1]),
    "redundant search range": build_graph_json(["intercept", [2, 7, 5, 16]], hidden=[2]),
    "hidden path out of range": build_graph_json(["addition", [2, 3]], hidden=[7]),
    "empty hidden path": build_graph_json(["addition", [2, 3]], hidden=[]),
    "string wording seed": build_graph_json(["addition", [2, 3]], wording="x"),
    "too large": build_graph_json(["addition", [2, 3]], padding="x" * 10**6),
}


@pytest.mark.parametrize("graph", INVALID_GRAPHS.values(), ids=INVALID_GRAPHS)
def test_invalid_graph_is_dropped_and_has_no_children(graph):
    seed = Problem.create_seed("What is $2 + 3$?", "5", graph=graph)
    assert decode_graph(graph) is None
    assert ENGINE.read_seed(seed) == replace(seed, graph=None)
    assert ENGINE.rewrite_problem(Agent.REDUCE, seed, Random(0)) is None


def test_graph_is_dropped_unless_it_matches_statement_and_answer():
    seed = compose(Subject.GEOMETRY, 1, Random(0))
    assert ENGINE.read_seed(seed).graph
    assert ENGINE.read_seed(replace(seed, answer=seed.answer + "1")).graph is None
    assert ENGINE.read_seed(replace(seed, statement=seed.statement + " Then double it.")).graph is None


def test_random_arguments_in_range_never_raise():
    rng = Random(6)

    def sample_node(operator):
        return [operator.name, [sample_argument(parameter) for parameter in operator.parameter_types]]

    def sample_argument(parameter):
        if isinstance(parameter, type):
            builders = [operator for operator in OPERATORS.values() if operator.object_type is parameter]
            return sample_node(rng.choice(builders))
        return rng.randint(parameter.low, parameter.high) * rng.choice([1, -1 if parameter.is_signed else 1])

    graphs = [build_graph_json(sample_node(operator)) for operator in OPERATORS.values() for _ in range(40)]
    parents = [Problem.create_seed("?", "1", graph=graph) for graph in graphs]
    children = [ENGINE.rewrite_problem(rng.choice([Agent.REDUCE, Agent.REVERSE]), parent, rng) for parent in parents]
    assert 1000 < sum(map(bool, children)) < len(graphs)
