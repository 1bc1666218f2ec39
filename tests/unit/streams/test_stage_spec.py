import pytest

from funicular.schemas.settings import Settings
from funicular.schemas.settings.models import RoleSettings
from funicular.schemas.topics import Topic
from funicular.streams.stage_spec import StageSpec, connect_stages


def create_stage(name, input_topic, output_topic, **options):
    return StageSpec(name, "unused.Handler", (input_topic,), (output_topic, Topic.REJECTED), **options)


def test_stages_with_same_input_topic_are_connected_in_series():
    stages = connect_stages(
        [
            create_stage("first", Topic.RANKED, Topic.UP),
            create_stage("second", Topic.RANKED, Topic.DOWN),
            create_stage("third", Topic.RANKED, Topic.ATTEMPTED),
        ]
    )
    assert [stage.input_topics for stage in stages] == [(Topic.RANKED,), (Topic.UP,), (Topic.DOWN,)]


def test_stage_cannot_be_inserted_before_singleton_stage():
    stages = [create_stage("new", Topic.PROPOSED, Topic.UP), create_stage("screen", Topic.PROPOSED, Topic.SCREENED)]
    with pytest.raises(ValueError, match="'new' cannot share the input topic 'proposed' with stage 'screen'"):
        connect_stages(stages)


def test_stage_with_roles_is_enabled_only_if_one_has_model():
    stage = create_stage("verify.teacher", Topic.SCREENED, Topic.VERIFIED, roles=("solver", "judge"))
    assert not stage.is_enabled(Settings())
    assert stage.is_enabled(Settings(judge=RoleSettings(model="vllm:judge")))
    assert create_stage("verify", Topic.SCREENED, Topic.VERIFIED).is_enabled(Settings())
