"""The declaration of a stage: its topics, model roles and traits."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from enum import Flag, auto

from ..schemas.settings import Settings
from ..schemas.topics import Topic


class Trait(Flag):
    """A property of a stage that the runtime or the CLI acts on."""

    NONE = 0
    TEACHER = auto()  # makes the teacher calls of its base stage; its lag counts against the teacher's capacity
    READS_SEEDS = auto()  # also consumes `seeds`, and limits the work in flight
    WRITES_LAKE = auto()
    SERVES_TRAINER = auto()  # runs only with `--student trainer`, instead of the stages that call the student
    SCALES_CAPACITY = auto()  # the request limit of its role grows with its worker count
    RUNS_DURING_DRAIN = auto()  # keeps consuming during shutdown, so that finished work is committed
    BLOCKS_DRAIN = auto()  # shutdown waits until it has processed its backlog


@dataclass(frozen=True)
class StageSpec:
    """One stage of the topology."""

    name: str  # also the suffix of its consumer group
    handler: str  # a `Stage` subclass in `streams/stages/`, as "module.ClassName"
    input_topics: tuple[Topic, ...]
    output_topics: tuple[Topic, ...]  # the main output first
    _: KW_ONLY
    description: str = ""  # shown by the dashboard
    roles: tuple[str, ...] = ()  # the model roles that it calls
    traits: Trait = Trait.NONE
    held_topics: tuple[Topic, ...] = ()  # input topics whose events wait for the trainer, so that their lag is normal

    @property
    def base_name(self) -> str:
        """The name under which `--stages` and the dashboard group this stage: "up" for both "up" and "up.teacher"."""
        return self.name.partition(".")[0]

    @property
    def is_singleton(self) -> bool:
        """Whether the stage has one active worker, because its input topics have one partition."""
        return all(topic.has_single_partition for topic in self.input_topics)

    def matches_student(self, has_trainer: bool) -> bool:
        """Return False if the stage calls the student and that is a trainer, or serves a trainer and there is none."""
        return "student" not in self.roles if has_trainer else Trait.SERVES_TRAINER not in self.traits

    def is_enabled(self, settings: Settings) -> bool:
        """Return whether the stage matches the student, and `settings` has a model for one of its roles, if any."""
        has_model = not self.roles or any(settings.resolve_role(role).model for role in self.roles)
        return has_model and self.matches_student(settings.has_trainer)


def connect_stages(stages: Iterable[StageSpec]) -> tuple[StageSpec, ...]:
    """Return `stages` with one consumer per topic, as lag accounting and record deletion require.

    Stages that declare the same input topic run in series: each reads the main output of the previous one. A new
    stage can therefore be inserted without changing its neighbours.
    """
    connected_stages = []
    last_consumers: dict[Topic, StageSpec] = {}
    for stage in stages:
        input_topics = []
        for topic in stage.input_topics:
            previous_stage = last_consumers.get(topic)
            if previous_stage and stage.is_singleton:
                raise ValueError(
                    f"stage {previous_stage.name!r} cannot share the input topic '{topic}' with stage {stage.name!r}, "
                    "which has one active worker; choose an input topic with several partitions"
                )
            input_topics.append(previous_stage.output_topics[0] if previous_stage else topic)
            last_consumers[topic] = stage
        connected_stages.append(replace(stage, input_topics=tuple(input_topics)))
    return tuple(connected_stages)
