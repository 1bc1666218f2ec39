"""The whole pipeline: every stage, with its input and output topics.

    seeds ─▶ STEER ─▶ proposed ─▶ SCREEN ─▶ screened ─▶ VERIFY ─▶ verified ─▶ RANK ─▶ ranked ─▶ SOLVE
              ▲ │         ▲                                                                       │
              │ ├▶ down ─▶ DOWN (reduce, reverse)                                             attempted
              │ └▶ up ───▶ UP (increase, diversify)                                               ▼
              └──────────────────── landed ◀─ SINK (Delta Lake) ◀─ curated, rejected ◀───────── ROUTE

A stage `x.teacher` makes the teacher calls of stage `x`. It has its own input topic, so that a slow teacher never
blocks the exact engine. Any stage can also write a dead letter to `dead`.

With `--student trainer`, FEED replaces SOLVE:

    RANK ─▶ offered ─▶ FEED ─▶ trainer ─▶ rollouts ─▶ FEED ─▶ attempted

Handlers are referenced by name, so that stages and monitoring can import this module without a cycle.
"""

from functools import cache

from ..schemas.events import EVENT_TYPES, Event
from ..schemas.settings import Settings
from ..schemas.topics import Topic
from .stage_spec import StageSpec, Trait, connect_stages

_DECLARED_STAGES = (
    StageSpec(
        "steer",
        "steer.SteerStage",
        input_topics=(Topic.LANDED,),
        output_topics=(
            *(Topic.DOWN, Topic.UP, Topic.DOWN_TEACHER, Topic.UP_TEACHER),  # rewrite requests
            Topic.PROPOSED,  # seeds
            Topic.RANKED,  # retests
            Topic.PROGRESS,
        ),
        description="Selects the most valuable parents, and admits seeds",
        traits=Trait.READS_SEEDS | Trait.RUNS_DURING_DRAIN,
    ),
    StageSpec(
        "down",
        "rewrite.RewriteStage",
        input_topics=(Topic.DOWN,),
        output_topics=(Topic.PROPOSED, Topic.REJECTED),
        description="Makes failed problems easier",
    ),
    StageSpec(
        "down.teacher",
        "rewrite.RewriteStage",
        input_topics=(Topic.DOWN_TEACHER,),
        output_topics=(Topic.PROPOSED, Topic.REJECTED),
        description="Makes failed problems easier, with the teacher model",
        roles=("teacher",),
        traits=Trait.TEACHER,
    ),
    StageSpec(
        "up",
        "rewrite.RewriteStage",
        input_topics=(Topic.UP,),
        output_topics=(Topic.PROPOSED, Topic.REJECTED),
        description="Makes passed problems harder",
    ),
    StageSpec(
        "up.teacher",
        "rewrite.RewriteStage",
        input_topics=(Topic.UP_TEACHER,),
        output_topics=(Topic.PROPOSED, Topic.REJECTED),
        description="Makes passed problems harder, with the teacher model",
        roles=("teacher",),
        traits=Trait.TEACHER | Trait.SCALES_CAPACITY,
    ),
    StageSpec(
        "screen",
        "screen.ScreenStage",
        input_topics=(Topic.PROPOSED,),
        output_topics=(Topic.SCREENED, Topic.SCREENED_TEACHER, Topic.REJECTED),
        description="Rejects duplicates and holdout matches",
    ),
    StageSpec(
        "verify",
        "verify.VerifyStage",
        input_topics=(Topic.SCREENED,),
        output_topics=(Topic.VERIFIED, Topic.REJECTED),
        description="Checks each answer",
    ),
    StageSpec(
        "verify.teacher",
        "verify.VerifyStage",
        input_topics=(Topic.SCREENED_TEACHER,),
        output_topics=(Topic.VERIFIED, Topic.REJECTED),
        description="Checks and ranks the teacher's problems with the judge, ranker and solver models",
        roles=("solver", "judge", "ranker"),
        traits=Trait.TEACHER,
    ),
    StageSpec(
        "rank",
        "rank.RankStage",
        input_topics=(Topic.VERIFIED,),
        output_topics=(Topic.RANKED, Topic.OFFERED, Topic.VERIFIED_TEACHER),
        description="Rates difficulty",
    ),
    StageSpec(
        "rank.teacher",
        "rank_teacher.RankTeacherStage",
        input_topics=(Topic.VERIFIED_TEACHER,),
        output_topics=(Topic.RANKED, Topic.OFFERED, Topic.REJECTED),
        description="Rates a seed's difficulty with the ranker model",
        roles=("ranker",),
        traits=Trait.TEACHER | Trait.SCALES_CAPACITY,
    ),
    StageSpec(
        "solve",
        "solve.SolveStage",
        input_topics=(Topic.RANKED,),
        output_topics=(Topic.ATTEMPTED, Topic.ATTEMPTED_TEACHER),
        description="Samples and grades the student's attempts",
        roles=("student",),
        traits=Trait.SCALES_CAPACITY,
    ),
    StageSpec(
        "feed",
        "feed.FeedStage",
        input_topics=(Topic.OFFERED, Topic.ROLLOUTS, Topic.FEED_REQUESTS),
        output_topics=(
            *(Topic.ATTEMPTED, Topic.REJECTED, Topic.PROGRESS, Topic.FEED_REPLIES),
            *(Topic.ROLLOUTS, Topic.FEED_REQUESTS),  # from the HTTP server of each worker
        ),
        description="Serves problems to a trainer, and groups its graded rollouts",
        traits=Trait.SERVES_TRAINER | Trait.RUNS_DURING_DRAIN | Trait.BLOCKS_DRAIN,
        held_topics=(Topic.OFFERED,),
    ),
    StageSpec(
        "route",
        "route.RouteStage",
        input_topics=(Topic.ATTEMPTED,),
        output_topics=(Topic.CURATED,),
        description="Routes each problem up or down from its attempts",
        traits=Trait.RUNS_DURING_DRAIN | Trait.BLOCKS_DRAIN,
    ),
    StageSpec(
        "route.teacher",
        "route_teacher.RouteTeacherStage",
        input_topics=(Topic.ATTEMPTED_TEACHER,),
        output_topics=(Topic.CURATED,),
        description="Regrades attempts with the judge model, then routes the problem",
        roles=("judge",),
        traits=Trait.TEACHER,
    ),
    StageSpec(
        "sink",
        "sink.SinkStage",
        input_topics=(Topic.CURATED, Topic.REJECTED),
        output_topics=(Topic.LANDED, Topic.PROGRESS),
        description="Commits to the lake",
        traits=Trait.WRITES_LAKE | Trait.RUNS_DURING_DRAIN | Trait.BLOCKS_DRAIN,
    ),
)

STAGES = connect_stages(_DECLARED_STAGES)
STAGES_BY_NAME = {stage.name: stage for stage in STAGES}
SEED_STAGE = next(stage for stage in STAGES if Trait.READS_SEEDS in stage.traits)
LAKE_STAGE = next(stage for stage in STAGES if Trait.WRITES_LAKE in stage.traits)
FEED_STAGE = next(stage for stage in STAGES if Trait.SERVES_TRAINER in stage.traits)

SEED_READER = "seeds"  # the separate consumer group with which `SEED_STAGE` reads seeds
INPUT_TOPICS = {SEED_READER: (Topic.SEEDS,)} | {stage.name: stage.input_topics for stage in STAGES}


def get_student_topic(settings: Settings) -> Topic:
    """Return the topic on which ranked problems wait for the student."""
    return Topic.OFFERED if settings.has_trainer else Topic.RANKED


@cache
def get_event_type(topic: Topic) -> type[Event]:
    """Return the type of the events on `topic`. If `EVENT_TYPES` omits it, that is its producer's input type."""
    if topic in EVENT_TYPES:
        return EVENT_TYPES[topic]
    for stage in STAGES:
        if topic in stage.output_topics:
            return get_event_type(stage.input_topics[0])
    raise KeyError(f"topic '{topic}' is not in EVENT_TYPES, and no stage writes to it")
