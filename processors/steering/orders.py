"""Biases requests toward the rows that match the order, the user's filter on level, subject, agent and pass rate."""

from msgspec.structs import replace

from ...schemas.agents import AgentSpec, Direction
from ...schemas.events import RewriteRequest, StoredProblem
from ...schemas.problem import compute_level
from ...schemas.settings.pipeline import OrderSettings
from ..curriculum.rating import estimate_difficulty

_MISMATCH_WEIGHT = 0.05  # above zero, because a row that does not match can have descendants that do
_UNCERTAIN_WEIGHT = 0.3  # for a child that may fall on either side of a bound
_LEVEL_SCALE_BOUNDS = (1, 10)
_MIN_LEVEL_MARGIN = 0.7  # difficulties round up to a level, so one this far below `min_level` still matches


def compute_order_weight(order: OrderSettings, parent: StoredProblem, agent: AgentSpec) -> float:
    """Return the factor by which `order` scales the value of rewriting `parent` with `agent`: 1 for an empty order."""
    weight = 1.0
    if order.agents and agent.name not in order.agents:
        weight *= _MISMATCH_WEIGHT
    if order.subjects and parent.problem.subject not in order.subjects and not agent.changes_subject:
        weight *= _MISMATCH_WEIGHT
    weight *= _compute_level_weight(order, estimate_difficulty(parent.problem), agent.target_direction)
    if order.limits_pass_rate:
        weight *= _compute_pass_rate_weight(order, parent.diagnosis.pass_rate or 0.0, agent.target_direction)
    return weight


def clamp_request(order: OrderSettings, request: RewriteRequest) -> RewriteRequest:
    """Return `request` with its target subject and difficulty restricted to those that `order` allows."""
    subject, difficulty = request.subject, request.difficulty
    if order.subjects and subject not in order.subjects:
        subject = order.subjects[int(request.id[:8], 16) % len(order.subjects)]
    if difficulty is not None:
        min_difficulty = order.min_level - _MIN_LEVEL_MARGIN if order.min_level > 1 else 0.0
        difficulty = min(max(difficulty, min_difficulty), order.max_level)
    return replace(request, subject=subject, difficulty=difficulty)


def _compute_level_weight(order: OrderSettings, difficulty: float, direction: Direction) -> float:
    """Outside the level range of `order`, prefer parents that are close to it and agents that move toward it."""
    level = compute_level(difficulty)
    if level < order.min_level:
        return (1.0 if direction == Direction.HARDER else _MISMATCH_WEIGHT) * difficulty / order.min_level
    if level > order.max_level:
        return (1.0 if direction == Direction.EASIER else _MISMATCH_WEIGHT) * order.max_level / level
    can_leave_range = (level, direction) in ((order.min_level, Direction.EASIER), (order.max_level, Direction.HARDER))
    return _UNCERTAIN_WEIGHT if can_leave_range and level not in _LEVEL_SCALE_BOUNDS else 1.0


def _compute_pass_rate_weight(order: OrderSettings, pass_rate: float, direction: Direction) -> float:
    if order.min_pass_rate <= pass_rate <= order.max_pass_rate:
        return 1.0 if direction == Direction.SAME else _UNCERTAIN_WEIGHT
    required_direction = Direction.EASIER if pass_rate < order.min_pass_rate else Direction.HARDER
    return _UNCERTAIN_WEIGHT if direction == required_direction else _MISMATCH_WEIGHT
