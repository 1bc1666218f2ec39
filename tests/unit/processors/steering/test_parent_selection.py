from collections import Counter
from itertools import cycle

from msgspec.structs import replace

from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.processors.steering import RequestPlanner
from funicular.schemas.events import CommitEvent
from funicular.schemas.problem import Engine, Route
from funicular.schemas.settings import Settings
from funicular.schemas.settings.curriculum import CurriculumSettings
from funicular.schemas.settings.pipeline import Routing, SteerSettings
from support.rows import create_seed, create_stored_problem

EASY_PARENT, HARD_PARENT = create_seed(1).with_difficulty(0.1), create_seed(2).with_difficulty(0.4)


def drain_requests(planner):
    return (request for _, request in iter(lambda: planner.create_request(Engine.EXACT), None))


def count_agents_for_failed_seeds(routing):
    planner = RequestPlanner(Settings(steer=SteerSettings(routing=routing)), BUILTIN_AGENTS, False, "epoch")
    failed_seeds = tuple(create_stored_problem(create_seed(number)) for number in range(100))
    planner.record_commit(CommitEvent(stored=failed_seeds))
    return Counter(request.agent for request in drain_requests(planner))


def create_calibration_rows(checkpoint, capacity):
    """Return rows on which `checkpoint` fails at twice `capacity` and passes at half of it. They cannot be parents."""
    outcomes = cycle([(2 * capacity, Route.DOWN), (capacity / 2, Route.UP)])
    rows = []
    for number, (difficulty, route) in zip(range(10, 70), outcomes, strict=False):
        problem = create_seed(number, graph=None).with_difficulty(difficulty)
        rows.append(create_stored_problem(replace(problem, id=f"{problem.id} {checkpoint}"), route, checkpoint))
    return rows


def select_first_parent(*capacities):
    """Return the first parent of a `reverse` request, after one checkpoint at each of `capacities`."""
    planner = RequestPlanner(Settings(curriculum=CurriculumSettings(max_move=0.99)), BUILTIN_AGENTS, False, "epoch")
    for index, capacity in enumerate(capacities):
        rows = create_calibration_rows(str(index), capacity)
        if index == 0:
            rows += [create_stored_problem(parent, checkpoint="0") for parent in (EASY_PARENT, HARD_PARENT)]
        planner.record_commit(CommitEvent(stored=tuple(rows)))
    return next(request.parent for request in drain_requests(planner) if request.agent == "reverse")


def test_up_and_random_routing_ignore_diagnosis():
    assert count_agents_for_failed_seeds(Routing.UP) == {"increase": 100, "diversify": 100}
    agent_counts = count_agents_for_failed_seeds(Routing.RANDOM)
    assert 35 < agent_counts["reduce"] == 100 - agent_counts["increase"] < 65


def test_parents_are_reprioritized_when_student_capacity_grows():
    assert select_first_parent(0.1) == EASY_PARENT
    assert select_first_parent(0.1, 0.3, 0.6, 0.9) == HARD_PARENT
