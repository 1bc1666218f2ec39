"""Test the item-response model against simulated students of known ability."""

import math
import random
import string

import pytest

from funicular.processors.curriculum import Curriculum, compute_pacing_gain, embed_statement
from funicular.schemas.outcomes import Diagnosis
from funicular.schemas.problem import Agent, Engine, Pool, Problem, Route, Subject
from funicular.schemas.settings.curriculum import CurriculumSettings

RNG = random.Random()


@pytest.fixture(autouse=True)
def _fixed_random_seed():
    RNG.seed(1)


@pytest.fixture
def curriculum():
    return Curriculum(CurriculumSettings())


def create_problem(difficulty, subject=Subject.ALGEBRA, statement=None, **fields):
    words = " ".join("".join(RNG.choices(string.ascii_lowercase, k=5)) for _ in range(12))
    return Problem.create_seed(statement or words, "1", subject=subject, solution="So 1.", **fields).with_difficulty(
        difficulty
    )


def create_templated_problem(difficulty):
    a, b = RNG.randint(100, 999), RNG.randint(100, 999)
    return create_problem(difficulty, statement=f"A crate holds {a} plums and {b} are sold. How many plums are left?")


def create_diagnosis(pass_rate, checkpoint="base", attempts=4, **signals):
    route = Route.UNKNOWN if pass_rate is None else Route.UP if pass_rate >= 0.5 else Route.DOWN
    return Diagnosis(
        route=route, pass_rate=pass_rate, attempts=attempts, checkpoint=checkpoint, pool=Pool.VALIDATION, **signals
    )


def simulate_student(curriculum, capacity, count=400, checkpoint="base", subject=Subject.ALGEBRA, **fields):
    """Observe `count` diagnoses of a student who passes half the attempts at difficulty `capacity`."""
    for _ in range(count):
        difficulty = capacity * math.exp(RNG.uniform(-1, 1.5))
        pass_probability = 1 / (1 + (difficulty / capacity) ** 2.5 * math.exp(RNG.gauss(0, 1.4)))
        pass_rate = sum(RNG.random() < pass_probability for _ in range(4)) / 4
        signals = {
            "confidence": 0.5 + 0.3 * pass_probability + RNG.gauss(0, 0.05),
            "agreement": pass_probability * RNG.random(),
        }
        curriculum.observe_diagnosis(
            create_problem(difficulty, subject, **fields), create_diagnosis(pass_rate, checkpoint, **signals)
        )


@pytest.mark.parametrize("capacity", [0.08, 0.5, 2.0])
def test_target_converges_to_student_capacity(curriculum, capacity):
    simulate_student(curriculum, capacity)
    assert curriculum.get_target_difficulty(Subject.ALGEBRA) == pytest.approx(capacity, rel=0.15)
    assert curriculum.predict_pass_rate(Subject.ALGEBRA, capacity) == pytest.approx(0.5, abs=0.07)
    assert curriculum.predict_pass_rate(Subject.ALGEBRA, capacity * 4) < 0.15


def test_abilities_are_estimated_per_subject_and_skill(curriculum):
    for _ in range(20):
        simulate_student(curriculum, 0.8, 10, skills=("adding",))
        simulate_student(curriculum, 0.4, 10, skills=("dividing",))
        simulate_student(curriculum, 0.2, 10, subject=Subject.GEOMETRY)
    abilities = curriculum.get_abilities()["base"]
    assert abilities["geometry"] == pytest.approx(0.2, rel=0.2)
    assert abilities["algebra"] > 2 * abilities["geometry"]
    assert abilities["adding"] > 1.5 * abilities["dividing"]


def test_target_changes_by_at_most_max_move_per_round(curriculum):
    simulate_student(curriculum, 0.2)
    initial_target = curriculum.get_target_difficulty(Subject.ALGEBRA)
    simulate_student(curriculum, 0.6, checkpoint="one")
    assert curriculum.get_abilities()["one"]["algebra"] == pytest.approx(0.6, rel=0.2)
    assert curriculum.get_target_difficulty(Subject.ALGEBRA) == pytest.approx(initial_target * 1.15)
    simulate_student(curriculum, 0.05, checkpoint="two")
    assert curriculum.get_target_difficulty(Subject.ALGEBRA) == pytest.approx(initial_target * 1.15 * 0.85)


def test_rollback_changes_current_round_but_late_diagnoses_do_not(curriculum):
    simulate_student(curriculum, 0.2)
    simulate_student(curriculum, 0.8, checkpoint="one")
    simulate_student(curriculum, 0.2, count=10)
    assert curriculum.predict_pass_rate(Subject.ALGEBRA, 0.4) > 0.65
    simulate_student(curriculum, 0.2, count=60)
    assert curriculum.predict_pass_rate(Subject.ALGEBRA, 0.4) < 0.35


def test_pass_rate_confidence_and_agreement_affect_difficulty(curriculum):
    simulate_student(curriculum, 0.3)
    unseen_problem = create_problem(0.3)

    def estimate_difficulty(*args, **signals):
        return curriculum.estimate_student_difficulty(unseen_problem, create_diagnosis(*args, **signals))

    assert estimate_difficulty(0.0) > estimate_difficulty(0.5) > estimate_difficulty(1.0)
    assert estimate_difficulty(1.0, confidence=0.5) > 1.1 * estimate_difficulty(1.0, confidence=0.8)
    assert estimate_difficulty(0.5, agreement=0.0) > 1.05 * estimate_difficulty(0.5, agreement=0.7)


def test_uncorrelated_signal_does_not_affect_difficulty(curriculum):
    for _ in range(1000):
        curriculum.observe_diagnosis(
            create_problem(0.3), create_diagnosis(RNG.choice([0.0, 1.0]), confidence=RNG.random())
        )
    unseen_problem = create_problem(0.3)
    low_confidence_difficulty, high_confidence_difficulty = (
        curriculum.estimate_student_difficulty(unseen_problem, create_diagnosis(0.5, confidence=signal))
        for signal in (0.1, 0.9)
    )
    assert low_confidence_difficulty == pytest.approx(high_confidence_difficulty, rel=0.05)


def test_unmeasured_problem_uses_prior_from_neighbours(curriculum):
    simulate_student(curriculum, 0.3)
    for _ in range(10):
        curriculum.observe_diagnosis(create_templated_problem(0.2), create_diagnosis(0.0))
    ungraded_diagnosis = create_diagnosis(None)
    assert curriculum.estimate_student_difficulty(
        create_templated_problem(0.2), ungraded_diagnosis
    ) > 1.5 * curriculum.estimate_student_difficulty(create_problem(0.2), ungraded_diagnosis)


def test_retest_uses_previous_measurement_and_duplicate_diagnosis_is_ignored(curriculum):
    simulate_student(curriculum, 0.3)
    retested_problem, failed_diagnosis = create_problem(0.3), create_diagnosis(0.0)
    initial_difficulty = curriculum.estimate_student_difficulty(retested_problem, failed_diagnosis)
    for _ in range(3):
        curriculum.observe_diagnosis(retested_problem, failed_diagnosis)
    assert curriculum.estimate_student_difficulty(retested_problem, failed_diagnosis) == pytest.approx(
        initial_difficulty
    )
    retest = create_diagnosis(0.5, "one")
    assert curriculum.estimate_student_difficulty(
        retested_problem, retest
    ) > 1.1 * curriculum.estimate_student_difficulty(create_problem(0.3), retest)


def test_value_peaks_when_expected_child_difficulty_equals_target(curriculum):
    simulate_student(curriculum, 0.3)
    near_value, far_value = (
        curriculum.compute_value(create_problem(difficulty), create_diagnosis(0.0), Agent.REVERSE)
        for difficulty in (0.4, 2.0)
    )
    assert 1 >= near_value > 5 * far_value > 0
    near_value, far_value = (
        curriculum.compute_value(create_problem(difficulty), create_diagnosis(1.0), Agent.DIVERSIFY)
        for difficulty in (0.25, 0.03)
    )
    assert near_value > 2 * far_value
    assert compute_pacing_gain(0.3, 0.3) == 1 > max(compute_pacing_gain(0.25, 0.3), compute_pacing_gain(0.35, 0.3))


@pytest.mark.parametrize(("child_difficulty", "min_value", "max_value"), [(0.3, 0.6, 1.0), (1.8, 0.0, 0.15)])
def test_agent_step_size_is_learned_from_children(curriculum, child_difficulty, min_value, max_value):
    simulate_student(curriculum, 0.3)
    for number in range(40):
        parent = create_problem(2.0)
        child = parent.create_child(Agent.REDUCE, Engine.EXACT, create_problem(1).statement, "1").with_difficulty(
            child_difficulty
        )
        curriculum.observe_diagnosis(parent, create_diagnosis(0.0))
        curriculum.observe_diagnosis(child, create_diagnosis(number % 2 if child_difficulty < 1 else 0.0))
    assert min_value < curriculum.compute_value(create_problem(2.0), create_diagnosis(0.0), Agent.REDUCE) < max_value


def test_value_decreases_for_recently_used_template(curriculum):
    simulate_student(curriculum, 0.3)
    parent, half_pass_diagnosis = create_templated_problem(0.3), create_diagnosis(0.5)
    initial_value = curriculum.compute_value(parent, half_pass_diagnosis, Agent.DIVERSIFY)
    for _ in range(10):
        curriculum.observe_diagnosis(create_templated_problem(0.3), half_pass_diagnosis)
    assert curriculum.compute_value(parent, half_pass_diagnosis, Agent.DIVERSIFY) < 0.6 * initial_value


def test_rewrite_target_approaches_capacity_in_agent_direction(curriculum):
    simulate_student(curriculum, 0.3)
    assert curriculum.create_rewrite_target(create_problem(2.0), Agent.REDUCE).difficulty == pytest.approx(0.3, rel=0.2)
    assert curriculum.create_rewrite_target(create_problem(0.1), Agent.REDUCE).difficulty < 0.1
    assert curriculum.create_rewrite_target(create_problem(2.0), Agent.INCREASE).difficulty > 2.0
    assert curriculum.create_rewrite_target(create_problem(0.7), Agent.REVERSE).difficulty == 0.7
    assert len({curriculum.create_rewrite_target(create_problem(0.3), Agent.DIVERSIFY).subject for _ in range(60)}) > 2


def test_examples_match_target_and_exclude_removed_problems(curriculum):
    simulate_student(curriculum, 0.3, count=100)
    parent = create_problem(1.0)
    examples = curriculum.create_rewrite_target(parent, Agent.REDUCE).examples
    assert len(examples) == 2
    assert all(0.2 < example.difficulty < 0.45 for example in examples)
    curriculum.remove_problems(example.id for example in examples)
    assert not set(examples) & set(curriculum.create_rewrite_target(parent, Agent.REDUCE).examples)
    assert curriculum.create_rewrite_target(parent, Agent.REDUCE, Engine.EXACT).examples == ()


@pytest.mark.parametrize("pass_rate", [0.0, 1.0])
def test_estimates_stay_in_range_at_extreme_pass_rates(pass_rate):
    curriculum = Curriculum(CurriculumSettings(bank=16))
    for _ in range(500):
        curriculum.observe_diagnosis(create_problem(RNG.uniform(0.01, 10)), create_diagnosis(pass_rate, attempts=64))
    unrated_problem = Problem.create_seed("?", "1")
    assert 0.01 <= curriculum.get_target_difficulty(Subject.ALGEBRA) <= 10
    assert 0 <= curriculum.compute_value(unrated_problem, create_diagnosis(pass_rate), "plug-in") <= 1


def test_embedding_ignores_number_values():
    assert embed_statement(create_templated_problem(1).statement) @ embed_statement(
        create_templated_problem(1).statement
    ) == pytest.approx(1)
    assert abs(embed_statement(create_problem(1).statement) @ embed_statement(create_problem(1).statement)) < 0.3
