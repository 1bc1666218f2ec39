"""The measurements of a sample run, and the totals that are projected from them."""

from msgspec import Struct

from .events import StoredProblem
from .outcomes import Usage
from .problem import Engine
from .settings import Settings
from .statistics import PipelineStatistics


class RunPlan(Struct, frozen=True, kw_only=True):
    """A run, and the state of the factory in which it starts."""

    settings: Settings
    statistics: PipelineStatistics
    seed_count: int  # the seeds that it can process


class SampleOutcome(Struct, frozen=True, kw_only=True):
    """A seed or a rewrite request of the sample run, stored or rejected."""

    family_id: str
    engine: Engine | None  # None for a seed
    usage: tuple[Usage, ...]  # in stage order
    stored: StoredProblem | None = None  # None if it was rejected
    matches_order: bool = False
    is_task_draft: bool = False  # the teacher wrote a task, whether or not it was admitted
    is_task_request: bool = False  # a request to a teacher's task, which counts toward `teaching.task_rows`


class ServerLoad(Struct, frozen=True, kw_only=True):
    """The load that the sample put on a model, on the sandbox, or on the stages that call no model."""

    concurrency: float
    request_count: float  # the mean number of requests that it served together with any one request
    service_s: dict[str, float]  # by stage: summed over the requests, without the time queued for `concurrency`


class SampleRun(Struct, frozen=True, kw_only=True):
    outcomes: list[SampleOutcome]
    role_concurrency: dict[str, int]
    models: list[ServerLoad]  # one per model; roles that share a model share its entry
    sandbox: ServerLoad  # only the programs of the stages that call a model
    transit: ServerLoad  # the topics, the commits and the stages that call no model
    transit_lag_s: (
        float  # per request, in the lag of those stages; above its transit time, as offsets are committed late
    )
    overhead_s: float  # start-up and shutdown

    @property
    def servers(self) -> list[ServerLoad]:
        return [*self.models, self.sandbox, self.transit]


class Projection(Struct, frozen=True, kw_only=True):
    """What a run adds to a factory."""

    rows: float  # generated rows that match the order
    teacher_rows: float  # rows that the teacher wrote, whether or not they match
    seeds: float  # seeds that it processes
    tokens: float
    cost: float
    duration_s: float


class Estimate(Struct, frozen=True):
    """A projection, with the bounds of the 90% interval of each field."""

    expected: Projection
    low: Projection
    high: Projection
