"""Decides which children to request, and tracks the requests in flight."""

from collections import Counter, deque
from collections.abc import Callable, Mapping
from typing import Any

from ...schemas.agents import AgentSpec
from ...schemas.events import CommitEvent, RewriteRequest, StoredProblem
from ...schemas.outcomes import Rejection, RejectionReason
from ...schemas.problem import Engine, Problem, Route
from ...schemas.revisions import build_origin, get_revision
from ...schemas.settings import Settings
from ...schemas.teacher_tasks import WRITE_TASK_STRATEGY
from ...schemas.text import derive_random_seed
from ..agents.fallbacks import get_fallback_strategy
from ..curriculum import Curriculum
from ..exact.composition import COMPOSE_STRATEGY, ComponentPool
from ..exact.hints import HINT_STRATEGY
from ..screening.exclusion import ExclusionPolicy
from ..teacher import get_chain_end
from .frontier import Frontier, RewriteTask
from .in_flight import InFlightRequests
from .orders import clamp_request, compute_order_weight
from .procedural_scheduler import ProceduralScheduler
from .procedural_task import TaskStep
from .rewrite_rules import RewriteRules
from .success_rates import get_request_kind
from .task_writing import TaskQuota, should_write_task

MAX_CONSECUTIVE_FAILURES = 3  # after which an agent gets no more requests for a parent
_TEACHER_FAILURE_THRESHOLD = 12  # consecutive teacher requests that produced no row
# Applied to the order weight, and to the curriculum's teaching value, which decreases only slowly for easy problems.
_VALUE_EXPONENT = 2
_MIN_VALUE = 0.03  # a problem far above the student's ability can still have descendants within it
_MIN_EASY_VALUE = 1e-4  # low, so that among problems far below the ability, the hardest are preferred

type RequestHistory = Mapping[tuple[str, Engine], tuple[int, int]]  # child and failure counts, by agent and engine


class RequestPlanner:
    """Creates rewrite requests from the frontier, and updates the frontier and the curriculum from each commit."""

    def __init__(self, settings: Settings, agents: Mapping[str, AgentSpec], has_teacher: bool, epoch: str) -> None:
        """`epoch` must differ from that of every earlier instance, or new requests would be treated as replays."""
        self.engines = [
            engine for engine in settings.order.engines or tuple(Engine) if engine == Engine.EXACT or has_teacher
        ]
        self.sent_counts = Counter[Engine]()
        self.teacher_failure_counts = Counter[RejectionReason]()  # since the teacher's last stored row
        self.rules = RewriteRules(settings, agents, self.engines)
        self._settings = settings
        self._agents = agents
        self._epoch = epoch
        self._agent_engines = [
            (agent, engine) for agent in agents.values() for engine in agent.engines if engine in self.engines
        ]
        self._in_flight = InFlightRequests[RewriteTask | TaskStep]()
        self.clear_parents()

    @property
    def is_teacher_failing(self) -> bool:
        return self.teacher_failure_counts.total() >= _TEACHER_FAILURE_THRESHOLD

    def clear_parents(self, is_test: Callable[[str], bool] = lambda _: False) -> None:
        """Reset the curriculum and the frontier. Requests in flight still count, but their tasks are not requeued.

        `is_test` returns whether a `root_id` is in the test split. A composition never mixes the two splits.
        """
        settings = self._settings
        subject_floor = 0 if settings.order.subjects else settings.steer.subject_floor
        self.curriculum = Curriculum(settings.curriculum)
        self.frontier = Frontier(settings.steer.frontier, subject_floor)
        self._scheduler = ProceduralScheduler(settings, self._epoch)
        self._quota = TaskQuota(settings, Engine.MODEL in self.engines)
        self._is_test = is_test
        self._result_count_since_rescore = 0
        self._components = ComponentPool(is_test)
        self._pass_count = self._pass_count_at_retry = 0
        self._waiting_tasks = deque[RewriteTask](maxlen=settings.steer.frontier)  # for a component to be passed
        self._in_flight.clear_work()

    def count_in_flight(self, engine: Engine) -> int:
        """Return the number of requests for `engine` with no outcome yet. Seeds and retests count as `EXACT`."""
        return self._in_flight.count_requests(engine)

    def is_in_flight(self, origin: str) -> bool:
        return origin in self._in_flight

    def mark_in_flight(self, origin: str) -> None:
        """Count the seed or retest with `origin` as in flight."""
        self._in_flight.add_request(Engine.EXACT, origin, None)

    def has_work(self, engine: Engine) -> bool:
        return self.frontier.has_tasks(engine) or (engine == Engine.EXACT and self._scheduler.has_work)

    def add_parent(self, parent: StoredProblem, history: RequestHistory | None = None) -> None:
        """Add a task to the frontier for each agent and engine that can rewrite `parent`.

        The scheduler moves the complexity of a procedural task's row, so the frontier only hints or composes that row,
        and only at either end of the range.
        """
        if self._settings.has_trainer and self._is_test(parent.problem.root_id):
            return  # the feed would serve none of its children
        self._add_component(parent)
        target_difficulty = self.curriculum.get_target_difficulty(parent.problem.subject)
        state = self._scheduler.add_result(parent, target_difficulty) if Engine.EXACT in self.engines else None
        if retired_ids := self._quota.add_row(parent.problem):
            self._scheduler.withdraw_parents(retired_ids)
        tasks = []
        for agent, engine in self._agent_engines:
            is_builtin_exact = engine == Engine.EXACT and agent.requires_graph
            if is_builtin_exact and state and not state.is_at_bound(parent):
                continue
            if not self.rules.can_rewrite(parent, agent, engine, use_graph=state is None):
                continue
            child_count, failure_count = (history or {}).get((agent.name, engine), (0, 0))
            task = RewriteTask(parent, agent.name, engine, get_request_kind(parent.problem, agent.name, engine))
            task.requires_fallback = is_builtin_exact and self.rules.requires_fallback(parent.problem, state is None)
            task.request_count = child_count + failure_count
            if failure_count < MAX_CONSECUTIVE_FAILURES * (1 + child_count) and not _has_tried_only_hint(task):
                tasks.append(task)
        self._score_tasks(tasks)
        self.frontier.set_tasks(parent.problem.id, tasks)

    def record_commit(self, event: CommitEvent, policy: ExclusionPolicy | None = None) -> None:
        """Finish the requests in `event`, and add its problems as parents.

        `event` can be older than `policy`, so a problem that `policy` excludes is not added.
        """
        previous_checkpoint = self.curriculum.checkpoint
        for stored_problem in event.stored:
            self._finish_request(stored_problem.problem.origin, None, stored_problem.problem.strategy)
            if policy and policy.get_exclusion_reason(stored_problem.problem, match_statement=False):
                continue
            known_parent = self.frontier.get_parent(stored_problem.problem.id)
            if known_parent is None or known_parent.diagnosis.checkpoint != stored_problem.diagnosis.checkpoint:
                self.curriculum.observe_diagnosis(stored_problem.problem, stored_problem.diagnosis)
                if not _is_repeated_group(stored_problem, known_parent):
                    self.add_parent(stored_problem)
        self._result_count_since_rescore += len(event.stored)
        if previous_checkpoint not in (None, self.curriculum.checkpoint):
            # Each step of a trainer is a checkpoint, so rescoring waits for one result per parent.
            if not self._settings.has_trainer or self._result_count_since_rescore >= len(self.frontier):
                self._result_count_since_rescore = 0
                self.frontier.rescore_tasks(self._score_tasks)
            self._scheduler.discount_results()
        for failed_request in event.failed_requests:
            self._finish_request(failed_request.origin, failed_request.reason)
        if event.withdrawn:
            self.curriculum.remove_problems(event.withdrawn)
            withdrawn_ids = set(event.withdrawn)
            self.frontier.withdraw_parents(withdrawn_ids)
            self._scheduler.withdraw_parents(withdrawn_ids)
            self._components.remove_problems(withdrawn_ids)

    def create_request(self, engine: Engine) -> tuple[Route, RewriteRequest] | None:
        """Return the next request for `engine` with its agent's route, or None if there is no work for it."""
        request = work = None
        if engine == Engine.EXACT and (work := self._scheduler.sample_step(lambda: self.frontier.has_tasks(engine))):
            request = self._build_request(engine, work.agent, work.parent, complexity=work.complexity)
            if retired_ids := self._quota.add_request(work.task_name):
                self._scheduler.withdraw_parents(retired_ids)
        while request is None:
            if (work := self.frontier.pop_task(engine)) is None:
                return None
            if (request := self._build_frontier_request(work)) is None:
                self._waiting_tasks.append(work)
        self.sent_counts[engine] += 1
        self._in_flight.add_request(engine, request.id, work)
        return self._agents[request.agent].route, request

    def expire_lost_requests(self, total_lag: int) -> None:
        """Release the capacity of requests that became dead letters. Call this about once a second."""
        for origin in self._in_flight.find_lost_origins(total_lag):
            self._finish_request(origin, RejectionReason.MALFORMED)

    def retry_waiting_tasks(self) -> bool:
        """Requeue the tasks that found no component, if a problem has passed since the last call.

        Return whether any task was requeued.
        """
        if self._pass_count == self._pass_count_at_retry:
            return False
        self._pass_count_at_retry, has_waiting_tasks = self._pass_count, bool(self._waiting_tasks)
        while self._waiting_tasks:
            self.frontier.requeue_task(self._waiting_tasks.pop())
        return has_waiting_tasks

    def _build_request(self, engine: Engine, agent: str, parent: Problem, **fields: Any) -> RewriteRequest:
        origin = build_origin(get_revision(parent.origin), parent.id, agent, self._epoch, self.sent_counts.total())
        request = RewriteRequest(id=origin, agent=agent, engine=engine, parent=parent, **fields)
        return clamp_request(self._settings.order, request)

    def _build_frontier_request(self, task: RewriteTask) -> RewriteRequest | None:
        """Return the request for `task`, or None if it needs a composition and no passed problem fits its parent."""
        parent, components = task.parent.problem, ()
        if should_write_task(self._settings, self.engines, task):
            return self._build_request(task.engine, task.agent, parent, strategy=WRITE_TASK_STRATEGY)
        strategy = self.rules.select_strategy(task, self.curriculum.get_target_difficulty(parent.subject))
        if strategy == COMPOSE_STRATEGY:
            random_seed = derive_random_seed(self._epoch, self.sent_counts.total())
            if not (components := self._components.sample_components(parent, random_seed)):
                if task.requires_fallback:
                    return None
                strategy = None
        target = self.curriculum.create_rewrite_target(parent, task.agent, task.engine)
        return self._build_request(
            task.engine,
            task.agent,
            parent,
            failed_attempt=task.parent.failed_attempt if task.engine == Engine.MODEL else None,
            subject=target.subject,
            difficulty=target.difficulty,
            examples=target.examples,
            strategy=strategy,
            components=components,
        )

    def _add_component(self, parent: StoredProblem) -> None:
        """Update the component pool. Whenever the passes have doubled, retry the tasks that found no component."""
        has_passed = self.rules.select_route(parent) == Route.UP
        self._components.update_problem(parent.problem, has_passed)
        self._pass_count += has_passed
        if has_passed and self._pass_count.bit_count() == 1:  # a power of 2
            self.retry_waiting_tasks()

    def _score_tasks(self, tasks: list[RewriteTask]) -> None:
        """Set the `value` of each of `tasks`, which all have the same parent."""
        if tasks:
            parent = tasks[0].parent
            teaching_values = self.curriculum.compute_values(
                parent.problem, parent.diagnosis, [task.agent for task in tasks]
            )
            min_value = _MIN_EASY_VALUE if parent.diagnosis.route == Route.UP else _MIN_VALUE
            for task, teaching_value in zip(tasks, teaching_values, strict=True):
                order_weight = compute_order_weight(self._settings.order, parent, self._agents[task.agent])
                task.value = (min_value + teaching_value**_VALUE_EXPONENT) * order_weight**_VALUE_EXPONENT

    def _finish_request(self, origin: str, failure_reason: RejectionReason | None, strategy: str | None = None) -> None:
        """Remove `origin` from the requests in flight, and requeue its task.

        For a success, `failure_reason` is None and `strategy` is that of the child.
        """
        task = self._in_flight.pop_work(origin)
        if isinstance(task, TaskStep):
            self._scheduler.record_outcome(task, failure_reason)
        if not isinstance(task, RewriteTask):
            return
        task.consecutive_failures = 0 if failure_reason is None else task.consecutive_failures + 1
        self.frontier.record_outcome(task, failure_reason)
        if task.engine == Engine.MODEL:
            if failure_reason is None:
                self.teacher_failure_counts.clear()
            else:
                self.teacher_failure_counts[failure_reason] += 1
                if self._agents[task.agent].extends_chain and get_chain_end(Rejection(failure_reason)) is not None:
                    task.is_dropped = True
        task.is_dropped |= task.consecutive_failures >= MAX_CONSECUTIVE_FAILURES
        task.is_dropped |= strategy == HINT_STRATEGY or _has_tried_only_hint(task)
        self.frontier.requeue_task(task)


def _is_repeated_group(stored_problem: StoredProblem, known_parent: StoredProblem | None) -> bool:
    """Return whether a trainer's group leaves the route of a known parent unchanged, so that its tasks stay valid."""
    diagnosis = stored_problem.diagnosis
    if known_parent is None or diagnosis.step is None or stored_problem.problem.task is not None:
        return False
    return known_parent.diagnosis.route == diagnosis.route


def _has_tried_only_hint(task: RewriteTask) -> bool:
    """Return whether `task` can only write a hint and has had its request. A parent gets one hint per agent."""
    strategy = get_fallback_strategy(task.agent, task.parent.problem)
    return task.requires_fallback and task.request_count > 0 and strategy == HINT_STRATEGY
