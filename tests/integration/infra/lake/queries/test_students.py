"""Checkpoints, scorers and pass rates belong to the student's base model."""

import asyncio

import pytest
from msgspec.structs import replace

from funicular.infra.lake.queries.pass_rates import PassRateIndex
from funicular.infra.lake.queries.retests import read_retests
from funicular.infra.lake.queries.students import StudentHistory
from funicular.infra.lake.queries.totals import read_statistics
from funicular.infra.lake.writer import LakeWriter
from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.checkpoint_labels import build_checkpoint_label
from funicular.schemas.errors import UserError
from funicular.schemas.problem import Route
from funicular.schemas.settings import PromptSettings, RoleSettings, Settings
from funicular.schemas.settings.pipeline import OrderSettings
from funicular.training import registry
from funicular.training.evaluation import find_student_checkpoint
from support.checkpoints import record_fake_checkpoint
from support.lake import write_events
from support.rows import create_child, create_curated_event, create_seed


def write_failed_seed(lake, model):
    """Store a seed that `model` attempted and failed, which makes `model` the lake's student."""
    event = create_curated_event(create_seed(), checkpoint=model)
    write_events(lake, replace(event, diagnosis=replace(event.diagnosis, failures=1)))


def get_active_ids(lake):
    """Return the ids of the active student and scorer checkpoints, with None for a kind that has none."""
    return [row and row.id for row in (registry.get_active_checkpoint(lake, kind) for kind in ("student", "scorer"))]


def test_checkpoints_are_active_only_while_their_base_model_is_the_student(lake):
    write_failed_seed(lake, "org/old")
    checkpoint = record_fake_checkpoint(lake, "student-1", "org/old")
    record_fake_checkpoint(lake, "scorer-1", "org/old", "scorer")
    registry.select_student(lake, "org/old")
    assert len(lake.read_arrow("checkpoints")) == 2

    for _ in range(2):
        registry.select_student(lake, "org/new")
        assert get_active_ids(lake) == [None, None]
        assert StudentHistory(lake).get_student().checkpoints.isdisjoint({"org/old", "student-1"})
        assert len(lake.read_arrow("checkpoints")) == 4
    with pytest.raises(UserError, match="student-1 belongs to the model org/old"):
        registry.check_base_model(lake, checkpoint, "org/new")
    with pytest.raises(UserError, match="org/new belongs to the model org/new"):  # a worker still serves org/old
        registry.check_base_model(lake, lake.get_current_checkpoint("student"), "org/old")

    registry.select_student(lake, "org/old")
    assert get_active_ids(lake) == ["student-1", "scorer-1"]
    assert StudentHistory(lake).get_student().checkpoints >= {"org/old", "student-1"}


def test_checkpoint_with_explicit_base_also_belongs_to_the_served_name(lake):
    write_failed_seed(lake, "alias")
    record_fake_checkpoint(lake, "student-1", "org/weights", student_base="org/weights")
    for model, expected_id in [("alias", "student-1"), ("org/other", None), ("org/weights", "student-1")]:
        registry.select_student(lake, model)
        assert get_active_ids(lake) == [expected_id, None]
    registry.select_student(lake, "alias")
    assert registry.roll_back_checkpoint(lake, "student").id == "alias"


def test_evaluation_uses_only_a_checkpoint_of_the_served_model(lake):
    checkpoint = record_fake_checkpoint(lake, "student-1", "org/old")
    for model, expected_checkpoint in [("org/old", checkpoint), ("org/new", None)]:
        with SimulatedServer(model=model) as server:
            settings = Settings(student=RoleSettings(model=server.url))
            assert asyncio.run(find_student_checkpoint(lake, settings)) == expected_checkpoint


def test_equivalent_model_spec_is_not_a_student_change(lake, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model").mkdir()
    write_failed_seed(lake, "./model")
    registry.select_student(lake, str(tmp_path / "model"))
    assert len(lake.read_arrow("checkpoints")) == 0
    for spec, expected in {
        "model": True,
        f"vllm:{tmp_path}/model/": True,
        "http://127.0.0.1:1/v1#./model": True,
        "http://127.0.0.1:1/v1": False,
        "vllm:org/other": False,
    }.items():
        assert registry.is_current_student(lake, Settings(student=RoleSettings(model=spec))) == expected, spec


def test_retest_by_the_same_checkpoint_does_not_count_its_failure_twice(lake):
    write_failed_seed(lake, "old")
    retests = [next(read_retests(lake, [create_seed().id], checkpoint))[0] for checkpoint in ("old", "new")]
    assert [retest.failures for retest in retests] == [0, 1]


def test_pass_rate_filter_uses_only_diagnoses_of_the_current_student(lake):
    order = OrderSettings(min_pass_rate=0.5)
    children = [create_child(create_seed(), number=number) for number in range(3)]
    writer = LakeWriter(lake, order, min_attempts=8)

    def write_diagnosis(problem, checkpoint, attempts=8, route=Route.UP, retest=True):
        """Write a diagnosis, and return the counts of matching and unmeasured problems."""
        event = create_curated_event(problem, route, checkpoint, retest=retest)
        event = replace(event, diagnosis=replace(event.diagnosis, attempts=attempts))
        statistics = writer.write_events([event]).statistics
        assert statistics == read_statistics(lake, order, min_attempts=8)
        return statistics.matching, statistics.unmeasured

    assert write_diagnosis(create_seed(), "old", attempts=2, retest=False) == (0, 1)
    assert write_diagnosis(children[0], "old", retest=False) == (1, 1)
    assert write_diagnosis(children[1], "old", attempts=2, retest=False) == (1, 2)
    assert PassRateIndex(lake, order, min_attempts=8).list_unmeasured(only_in_order=True) == [children[1].id]
    assert write_diagnosis(children[1], "old") == (2, 1)

    registry.select_student(lake, "new")
    assert write_diagnosis(children[2], "old", retest=False) == (0, 4)  # in flight when the student changed
    assert write_diagnosis(children[0], "new") == (1, 3)
    record_fake_checkpoint(lake, "student-1", "new")
    assert write_diagnosis(children[1], "student-1") == (2, 2)
    assert write_diagnosis(children[0], "student-1", route=Route.DOWN) == (1, 2)


def test_pass_rates_belong_to_the_prompt_under_which_they_were_measured(lake):
    prompt = PromptSettings(system="Think step by step.")
    write_failed_seed(lake, "org/model")
    record_fake_checkpoint(lake, "student-1", "org/model")

    def list_unmeasured():
        return PassRateIndex(lake, OrderSettings(), min_attempts=1).list_unmeasured(only_in_order=False)

    assert not list_unmeasured()
    for _ in range(2):
        registry.select_student(lake, "org/model", prompt)
        assert len(lake.read_arrow("checkpoints")) == 3
    assert list_unmeasured() == [create_seed().id]
    assert get_active_ids(lake) == ["student-1", None]
    history = StudentHistory(lake)
    assert history.get_prompt() == prompt
    assert build_checkpoint_label("student-1", prompt) in history.get_student().checkpoints
    assert history.get_student(PromptSettings()).checkpoints == {"org/model", "student-1"}

    registry.select_student(lake, "org/model", PromptSettings())
    assert not list_unmeasured()
