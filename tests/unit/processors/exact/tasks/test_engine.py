import dataclasses
from itertools import pairwise

import pytest
from msgspec.structs import replace

from funicular.processors import exact
from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.processors.exact.tasks import registry
from funicular.processors.exact.tasks.engine import can_reverse
from funicular.processors.exact.tasks.problems import create_task_seeds, create_trainer_seeds, generate_problems
from funicular.processors.exact.tasks.protocol import MAX_COMPLEXITY, Instance, Task
from funicular.processors.screening import Screen
from funicular.schemas.errors import UserError
from funicular.schemas.events import RewriteRequest
from funicular.schemas.outcomes import Rejection, RejectionReason
from funicular.schemas.problem import Engine, Evidence, Problem, Subject
from funicular.schemas.settings.screening import ScreeningSettings


def generate_sum(complexity, rng):
    terms = rng.sample(range(1, complexity + 3), complexity + 2)
    statement = f"{rng.choice(['Add', 'Sum'])} the numbers {', '.join(map(str, terms))} in this order."
    return Instance(statement=statement, answer=sum(terms), steps=["Add them."], parameters={"terms": terms})


SUM = Task(name="test_sum", subject=Subject.PREALGEBRA, levels=(0.1, 1), generate=generate_sum)


@pytest.fixture(autouse=True)
def register_test_task(monkeypatch):
    monkeypatch.setattr(registry, "_plugin_tasks", {})
    registry.register_task(dataclasses.replace(SUM, related=("factorial_valuation",)))


def create_parent(name="factorial_valuation", complexity=5):
    return next(generate_problems(registry.find_task(name), complexity, 1))


def rewrite_parent(agent, parent, request_id="0", **targets):
    request = RewriteRequest(id=request_id, agent=agent, engine=Engine.EXACT, parent=parent, **targets)
    return exact.rewrite_problem(BUILTIN_AGENTS[agent], request)


@pytest.mark.parametrize(
    ("agent", "targets", "expected_complexity"),
    [
        ("increase", {}, 6),
        ("increase", {"complexity": 12, "difficulty": 0.1}, 12),
        ("increase", {"complexity": 2}, 6),
        ("increase", {"complexity": 10**6}, MAX_COMPLEXITY),
        ("increase", {"difficulty": 10.0}, 9),
        ("reduce", {}, 4),
        ("reduce", {"complexity": 0}, 0),
        ("reduce", {"difficulty": 10.0}, 4),
        ("diversify", {"complexity": 7}, 7),
        ("reverse", {}, 5),
    ],
)
def test_child_has_the_requested_complexity(agent, targets, expected_complexity):
    parent = create_parent()
    child = rewrite_parent(agent, parent, **targets)
    assert (child.task, child.complexity, child.parent_id) == (parent.task, expected_complexity, parent.id)
    assert (child.evidence, child.pool) == (Evidence.CONSTRUCTED, BUILTIN_AGENTS[agent].pool)
    assert child == rewrite_parent(agent, parent, **targets)
    assert child.id != parent.id


def test_reduce_redraws_a_parent_at_complexity_zero_on_request():
    child = rewrite_parent("reduce", create_parent(complexity=0), complexity=0)
    assert (child.complexity, child.strategy) == (0, "new_instance")


def test_no_rewrite_past_the_range_or_without_an_inverse():
    parent = create_parent()
    outcomes = [
        rewrite_parent("reduce", create_parent(complexity=0)),
        rewrite_parent("increase", create_parent(complexity=MAX_COMPLEXITY)),
        rewrite_parent("reverse", create_parent("test_sum")),
        rewrite_parent("reverse", rewrite_parent("reverse", parent)),
        rewrite_parent("reverse", replace(parent, statement="From another release.")),
        rewrite_parent("increase", replace(parent, graph=parent.graph.replace("factorial", "removed"))),
    ]
    assert [outcome.reason for outcome in outcomes] == [RejectionReason.NO_REWRITE] * 6
    assert [can_reverse(name) for name in ("factorial_valuation", "test_sum", "unknown")] == [True, False, False]


def test_child_never_has_the_parameters_of_its_parent():
    parent = create_parent("test_sum", 0)  # it has two instances, in two wordings
    children = [rewrite_parent("diversify", parent, str(index), complexity=0) for index in range(20)]
    assert not any(child.statement[3:] == parent.statement[3:] for child in children)


def test_diversify_moves_to_a_related_task_of_similar_difficulty():
    parent = create_parent("test_sum", 15)
    child = rewrite_parent("diversify", parent, subject=Subject.NUMBER_THEORY)
    assert (child.task, child.strategy, child.subject) == ("factorial_valuation", "related_task", "number_theory")
    assert child.difficulty == pytest.approx(parent.difficulty, abs=0.3)
    assert parent.evidence == Evidence.CLAIMED


def test_seed_recovers_its_columns_only_if_its_graph_generates_it():
    for problem in (create_parent("switch_settings"), rewrite_parent("reverse", create_parent())):
        seed = exact.read_seed(Problem.create_seed(problem.statement, problem.answer, graph=problem.graph))
        for column in ("task", "complexity", "checker", "difficulty", "solution", "skills"):
            assert getattr(seed, column) == getattr(problem, column)
        for changes in ({"answer": "-1"}, {"graph": '{"type":"task"}'}, {"graph": None}):
            seed = exact.read_seed(replace(problem, **changes))
            assert (seed.graph, seed.task, seed.complexity) == (None, None, None)


def test_screening_accepts_rearranged_instances_beyond_the_template_cap():
    parent, screen = create_parent("test_sum", 6), Screen(ScreeningSettings(template_cap=2))
    children = [replace(rewrite_parent("increase", parent, str(index)), origin=str(index)) for index in range(20)]
    assert [screen.check_problem(child) for child in children] == [None] * 20
    reworded = Problem.create_seed(f"Please {children[0].statement}", children[0].answer, task="test_sum")
    assert isinstance(screen.check_problem(reworded), Rejection)


def test_difficulty_passes_through_the_levels_and_keeps_rising():
    difficulties = [SUM.compute_difficulty(complexity) for complexity in range(MAX_COMPLEXITY + 1)]
    assert (difficulties[0], difficulties[10]) == pytest.approx(SUM.levels)
    assert all(lower < higher < 10 for lower, higher in pairwise(difficulties))
    assert SUM.find_complexity(difficulties[37]) == 37


def test_generation_stops_when_a_task_has_no_new_statement():
    assert len(list(generate_problems(SUM, 0, 100))) == 4


def test_one_task_gives_many_families():
    seeds = create_task_seeds(registry.select_tasks(["factorial_valuation"]))
    assert len({seed.root_id for seed in seeds}) == 32
    assert {seed.complexity for seed in seeds} == {0, 2}


def test_trainer_seeds_span_the_complexities_that_a_task_can_generate():
    def generate_instance(complexity, rng):
        return None if complexity == 4 else SUM.generate(complexity, rng)

    task = dataclasses.replace(SUM, generate=generate_instance, max_complexity=7)
    assert {seed.complexity for seed in create_trainer_seeds([task])} == {0, 1, 2, 3, 6}


def test_names_select_tasks():
    names = [task.name for task in registry.select_tasks(["test_sum", "number_theory", "factorial_valuation"])]
    assert names[0] == "test_sum" and names.count("factorial_valuation") == 1
    with pytest.raises(UserError, match="did you mean factorial_valuation"):
        registry.select_tasks(["factorial_valuations"])


@pytest.mark.parametrize("name", ["test_sum", "factorial_valuation", "gym_sum", "algebra"])
def test_plugin_cannot_take_a_used_name(name):
    with pytest.raises(UserError, match="rename"):
        registry.register_task(dataclasses.replace(SUM, name=name))


@pytest.mark.parametrize("changes", [{"name": "all"}, {"subject": "art"}, {"levels": (2, 1)}, {"max_complexity": 101}])
def test_invalid_task_is_refused(changes):
    with pytest.raises(ValueError, match=next(iter(changes))):
        dataclasses.replace(SUM, **changes)


@pytest.mark.parametrize("changes", [{"answer": 0.5}, {"steps": "Add them."}])
def test_invalid_instance_is_refused(changes):
    with pytest.raises(TypeError, match=next(iter(changes))):
        Instance(**{"statement": "Add 1 and 1.", "answer": 2, "steps": []} | changes)
