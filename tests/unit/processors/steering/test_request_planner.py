from collections import Counter

import pytest
from msgspec.structs import replace

from funicular.processors.agents.registry import BUILTIN_AGENTS
from funicular.processors.steering import MAX_CONSECUTIVE_FAILURES, RequestPlanner
from funicular.schemas.events import CommitEvent, FailedRequest
from funicular.schemas.outcomes import RejectionReason
from funicular.schemas.problem import Engine, Problem, Route, Subject
from funicular.schemas.settings import Settings
from funicular.schemas.settings.pipeline import OrderSettings, SteerSettings
from funicular.schemas.settings.teaching import TeachingSettings
from support.rows import create_child, create_composable_seed, create_seed, create_stored_problem


def create_parent(number=0, route=Route.DOWN, **fields):
    return create_stored_problem(create_seed(number, **fields), route)


def create_planner(*parents, has_teacher=False, **settings):
    planner = RequestPlanner(Settings(**settings), BUILTIN_AGENTS, has_teacher, "epoch")
    planner.record_commit(CommitEvent(stored=parents))
    return planner


def create_all_requests(planner, engine=Engine.EXACT):
    return [request for _, request in iter(lambda: planner.create_request(engine), None)]


def reject_requests(planner, requests, reason):
    failed_requests = tuple(FailedRequest(origin=request.id, reason=reason) for request in requests)
    planner.record_commit(CommitEvent(failed_requests=failed_requests))


def commit_child(planner, request, number, **fields):
    child = create_child(request.parent, request.agent, number, origin=request.id, **fields)
    planner.record_commit(CommitEvent(stored=(create_stored_problem(child),)))
    return child


def test_parent_is_sent_only_to_agents_of_its_route():
    failed_parent, passed_parent = create_parent(1), create_parent(2, Route.UP)
    planner = create_planner(
        failed_parent, passed_parent, create_parent(3, Route.UNKNOWN), create_parent(4, graph=None), failed_parent
    )
    assert sorted((request.agent, request.parent.id) for request in create_all_requests(planner)) == [
        ("diversify", passed_parent.problem.id),
        ("increase", passed_parent.problem.id),
        ("reduce", failed_parent.problem.id),
        ("reverse", failed_parent.problem.id),
    ]


def test_parent_is_dropped_after_consecutive_failures():
    planner, request_ids = create_planner(create_parent()), set()
    for _ in range(MAX_CONSECUTIVE_FAILURES):
        requests = create_all_requests(planner)
        request_ids |= {request.id for request in requests}
        reject_requests(planner, requests, RejectionReason.DUPLICATE)
    assert len(request_ids) == 2 * MAX_CONSECUTIVE_FAILURES
    assert not create_all_requests(planner)


def test_depth_is_capped_and_requests_are_spread_over_families():
    planner = create_planner(*map(create_parent, range(10)), steer=SteerSettings(max_depth=6))
    children = []
    for number in range(400):
        _, request = planner.create_request(Engine.EXACT)
        children.append(commit_child(planner, request, number))
    assert max(child.depth for child in children) == 6
    assert max(child.depth for child in children[:30]) >= 3  # deep parents are preferred from the start
    assert max(Counter(child.root_id for child in children).values()) < 80


def test_low_value_subject_gets_its_minimum_share():
    easy_parents = [create_parent(number, Route.UP) for number in range(200)]
    hard_parents = [
        create_stored_problem(create_seed(number, subject=Subject.GEOMETRY).with_difficulty(9))
        for number in range(200, 220)
    ]
    requests = create_all_requests(create_planner(*easy_parents, *hard_parents))[:200]
    assert 9 <= sum(request.parent.subject == Subject.GEOMETRY for request in requests) < 60


def test_frontier_size_is_bounded():
    planner = create_planner(*map(create_parent, range(200)), steer=SteerSettings(frontier=20))
    assert planner.frontier.has_overflowed
    assert 20 <= len(create_all_requests(planner)) <= 40


def test_withdrawn_problem_and_its_descendants_get_no_requests():
    planner = create_planner(create_parent(1), create_stored_problem(create_child(create_seed(1))), create_parent(2))
    planner.record_commit(CommitEvent(withdrawn=(create_seed(1).id,)))
    assert {request.parent.id for request in create_all_requests(planner)} == {create_seed(2).id}


def test_diagnosis_by_new_checkpoint_replaces_route():
    planner = create_planner(create_parent(), create_stored_problem(create_seed(0), Route.UP, "round-1"))
    assert {request.agent for request in create_all_requests(planner)} == {"increase", "diversify"}


def test_unsolvable_child_ends_chain():
    planner = create_planner(create_parent(route=Route.UP), has_teacher=True)
    reject_requests(planner, create_all_requests(planner, Engine.MODEL), RejectionReason.UNSOLVABLE)
    assert [request.agent for request in create_all_requests(planner, Engine.MODEL)] == ["diversify"]


def test_unattended_chain_extends_failed_parent_unless_chain_has_ended():
    parents = create_parent(1), create_stored_problem(replace(create_seed(2), chain_end="last_round"))
    planner = create_planner(*parents, has_teacher=True, teaching=TeachingSettings(unattended_chains=True))
    requests = create_all_requests(planner, Engine.MODEL)
    assert [request.parent.id for request in requests if request.agent == "increase"] == [create_seed(1).id]


def test_requests_that_became_dead_letters_expire():
    planner = create_planner(create_parent(1), create_parent(2))
    create_all_requests(planner)
    for total_lag in (0, 4, 1, 1):  # a single low lag can be a race with the topics
        planner.expire_lost_requests(total_lag)
    assert planner.count_in_flight(Engine.EXACT) == 4
    for _ in range(4):
        planner.expire_lost_requests(1)
    assert planner.count_in_flight(Engine.EXACT) == 1


def test_order_with_high_min_level_prioritizes_increase():
    parents = [create_parent(number, Route.UP if number % 2 else Route.DOWN) for number in range(40)]
    requests = create_all_requests(create_planner(*parents, order=OrderSettings(min_level=3)))[:12]
    assert sum(request.agent == "increase" for request in requests) >= 8
    assert all(request.difficulty > 2 for request in requests)


def test_request_kind_is_deprioritized_by_duplicates_but_not_by_failed_verification():
    def measure_rejected_share(reason):
        """Reject every request for one of two skills, and return that skill's share of the later requests."""
        skills = ("rejected", "accepted")
        planner = create_planner(*(create_parent(number, skills=(skills[number % 2],)) for number in range(2000)))
        rejection_flags = []
        for number in range(400):
            _, request = planner.create_request(Engine.EXACT)
            rejection_flags.append(is_rejected := request.parent.skills == ("rejected",))
            if is_rejected:
                reject_requests(planner, [request], reason)
            else:
                commit_child(planner, request, number, graph=None)
        return sum(rejection_flags[200:]) / 200

    assert measure_rejected_share(RejectionReason.NEAR_DUPLICATE) < 0.1
    assert measure_rejected_share(RejectionReason.UNSOLVABLE) > 0.3  # hard problems fail more often, and are valuable


def create_sum_parent(number, **fields):
    return create_stored_problem(create_composable_seed(number, **fields), Route.UP)


def test_parent_without_graph_gets_one_hint():
    planner = create_planner(create_parent(graph=None, solution="One step."))
    [request] = create_all_requests(planner)
    assert (request.agent, request.strategy) == ("reduce", "hint")
    hinted_row = commit_child(planner, request, 0, graph=None, strategy="hint", hint_fraction=0.5)
    assert [(request.parent, request.strategy) for request in create_all_requests(planner)] == [(hinted_row, "hint")]


def test_teacher_rewrites_seed_without_graph_but_no_hinted_row():
    seed = create_seed(graph=None, solution="One step.")
    hinted_row = create_child(seed, graph=None, strategy="hint", hint_fraction=0.5)
    planner = create_planner(*map(create_stored_problem, (seed, hinted_row)), has_teacher=True)
    assert {request.parent for request in create_all_requests(planner, Engine.MODEL)} == {seed}
    assert {request.parent for request in create_all_requests(planner)} == {hinted_row}


def test_duplicate_of_a_graph_rewrite_is_followed_by_a_hint():
    planner = create_planner(create_parent(solution="One step."))
    requests = create_all_requests(planner)
    reject_requests(planner, requests, RejectionReason.NEAR_DUPLICATE)
    strategies = [request.strategy for request in requests + create_all_requests(planner) if request.agent == "reduce"]
    assert strategies == [None, "hint"]


def test_composition_waits_for_a_passed_component_of_the_same_split():
    first, held_out, failed, second = (create_sum_parent(number) for number in (14, 25, 36, 47))
    planner = create_planner()
    planner.clear_parents(is_test=lambda root_id: root_id == held_out.problem.id)
    planner.record_commit(CommitEvent(stored=(first, held_out, create_stored_problem(failed.problem))))
    assert not create_all_requests(planner)
    planner.record_commit(CommitEvent(stored=(second, create_parent(route=Route.UP, graph=None))))
    pairs = {(request.parent, *request.components) for request in create_all_requests(planner)}
    assert (first.problem, second.problem) in pairs
    assert all(held_out.problem not in pair and failed.problem not in pair for pair in pairs)


def test_waiting_composition_is_retried_once_after_the_last_pass():
    first, second = create_sum_parent(14), create_sum_parent(25)
    planner = create_planner(first, create_parent(route=Route.UP, graph=None))
    assert not create_all_requests(planner)
    planner.record_commit(CommitEvent(stored=(second,)))  # the third pass, so the pass count has not doubled
    assert [request.parent for request in create_all_requests(planner)] == [second.problem]
    assert planner.retry_waiting_tasks()
    assert [request.parent for request in create_all_requests(planner)] == [first.problem]
    assert not planner.retry_waiting_tasks()


@pytest.mark.parametrize(("max_depth", "expected"), [(None, ["compose"]), (12, [])])
def test_only_an_explicit_max_depth_limits_composition(max_depth, expected):
    deep_parent = create_sum_parent(14, depth=40, graph="{}")
    planner = create_planner(deep_parent, create_sum_parent(25), steer=SteerSettings(max_depth=max_depth))
    assert [request.strategy for request in create_all_requests(planner) if request.parent.depth] == expected


def test_seed_cannot_be_rewritten_without_a_solution_a_number_or_a_teacher():
    seed, rules = Problem.create_seed("Name the shape.", "a circle"), create_planner().rules
    assert not rules.can_rewrite_seed(seed)
    assert rules.can_rewrite_seed(replace(seed, solution="It is round."))
    assert rules.can_rewrite_seed(create_sum_parent(14).problem)
    assert create_planner(has_teacher=True).rules.can_rewrite_seed(seed)
