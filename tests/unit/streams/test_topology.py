from collections import Counter

from funicular.schemas.topics import Topic
from funicular.streams.stage_spec import Trait
from funicular.streams.topology import INPUT_TOPICS, STAGES, STAGES_BY_NAME, get_event_type

CONSUMER_COUNTS = Counter(topic for topics in INPUT_TOPICS.values() for topic in topics)


def test_each_topic_has_at_most_one_consumer_and_each_input_has_event_type():
    assert set(CONSUMER_COUNTS.values()) == {1}
    assert all(map(get_event_type, CONSUMER_COUNTS))


def test_every_output_is_consumed_and_every_input_is_produced():
    output_topics = {topic for stage in STAGES for topic in stage.output_topics}
    assert output_topics - {Topic.PROGRESS, Topic.FEED_REPLIES} == CONSUMER_COUNTS.keys() - {Topic.SEEDS}


def test_stages_that_read_seeds_or_write_lake_are_unique_singletons():
    for trait in (Trait.READS_SEEDS, Trait.WRITES_LAKE):
        (stage,) = (stage for stage in STAGES if trait in stage.traits)
        assert stage.is_singleton


def test_teacher_stage_has_base_stage_and_model_role():
    teacher_stages = [stage for stage in STAGES if Trait.TEACHER in stage.traits]
    assert teacher_stages
    assert all(stage.roles and STAGES_BY_NAME[stage.base_name] != stage for stage in teacher_stages)


def test_stage_that_blocks_drain_also_runs_during_drain():
    assert all(Trait.RUNS_DURING_DRAIN in stage.traits for stage in STAGES if Trait.BLOCKS_DRAIN in stage.traits)
