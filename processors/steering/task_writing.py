"""Which of the teacher's requests ask for a task instead of one problem, and how many rows a task may get."""

from collections import Counter, defaultdict
from collections.abc import Collection, Set

from ...schemas.problem import Agent, Domain, Engine, Evidence, Problem
from ...schemas.settings import Settings
from ...schemas.settings.pipeline import Routing
from ...schemas.teacher_tasks import is_teacher_task
from ...schemas.text import derive_random_seed
from .frontier import RewriteTask

_AGENTS = (Agent.REDUCE, Agent.DIVERSIFY)  # one for each route
_DEFAULT_TASK_ROWS = 200
_MIN_TASK_ROWS = 10
_MIN_TASK_COUNT = 10  # by default, a task gets at most `rows` divided by this number


def should_write_task(settings: Settings, engines: Collection[Engine], rewrite: RewriteTask) -> bool:
    """Return True for the first request on `teaching.task_share` of the parents, if the task's rows could be drawn."""
    parent = rewrite.parent.problem
    if rewrite.engine != Engine.MODEL or rewrite.agent not in _AGENTS or rewrite.request_count > 1:
        return False
    can_draw_rows = (
        Engine.EXACT in engines
        and settings.steer.routing == Routing.DIAGNOSED
        and parent.depth + 2 < settings.steer.rewrite_depth_limit
    )
    is_generated = any((parent.task, parent.checker, parent.hint_fraction, parent.component_ids))
    is_suitable = parent.domain == Domain.MATH and parent.evidence != Evidence.CLAIMED and not is_generated
    is_selected = derive_random_seed("write task", parent.id) < settings.teaching.task_share * 2**63
    return can_draw_rows and is_suitable and is_selected


def get_task_row_limit(settings: Settings) -> int:
    """Return `teaching.task_rows`, or its default."""
    default_limit = _DEFAULT_TASK_ROWS
    if settings.rows is not None:
        default_limit = min(default_limit, max(_MIN_TASK_ROWS, settings.rows // _MIN_TASK_COUNT))
    return settings.teaching.task_rows or default_limit


class TaskQuota:
    """Limits the requests to each teacher's task, whose rows are so fast that one task could fill a run.

    A task with a seed has no limit, since the user asked for it. Nor has any task in a run without a teacher.
    With a trainer, the feed mixes the tasks and the run has no end, so only an explicit `teaching.task_rows` applies.
    """

    def __init__(self, settings: Settings, has_teacher: bool) -> None:
        limit = settings.teaching.task_rows if settings.has_trainer else get_task_row_limit(settings)
        self._limit = limit if has_teacher else None
        self._request_counts = Counter[str]()
        self._row_ids = defaultdict[str, set[str]](set)
        self._seeded_names: set[str] = set()

    def add_row(self, problem: Problem) -> Set[str]:
        """Count a stored row. Return the ids of the rows that must get no further request."""
        name = problem.task or ""
        if self._limit is None or not is_teacher_task(name) or name in self._seeded_names:
            return set()
        if problem.parent_id is None:
            self._seeded_names.add(name)
            return set()
        self._row_ids[name].add(problem.id)
        self._request_counts[name] = max(self._request_counts[name], len(self._row_ids[name]))
        return self._get_retired_ids(name)

    def add_request(self, task_name: str) -> Set[str]:
        """Count a request. Return the ids of the rows that must get no further request."""
        if task_name not in self._row_ids or task_name in self._seeded_names:
            return set()
        self._request_counts[task_name] += 1
        return self._get_retired_ids(task_name)

    def _get_retired_ids(self, task_name: str) -> Set[str]:
        return self._row_ids[task_name] if self._request_counts[task_name] >= (self._limit or 0) else set()
