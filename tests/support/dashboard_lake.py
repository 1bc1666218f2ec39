"""The rows of the lake that the dashboard's browser tests share."""

from msgspec.structs import replace

from funicular.processors.text.derived_statements import append_hint
from funicular.schemas.events import RejectedEvent, RolloutGroup
from funicular.schemas.outcomes import Rejection, RejectionReason
from funicular.schemas.problem import Engine, Evidence, Problem, Route
from support.browser import MARKUP
from support.lake import write_events
from support.rows import create_child, create_curated_event, create_seed

CHECKPOINTS = [f"/runs/{run}/Qwen3-4B-Instruct-2507-grpo-curriculum/step-{step}" for run, step in ("a1", "a2", "b2")]
ROOT = create_seed("root", subject="algebra")
ALGEBRA_CHILDREN = [create_child(ROOT, number=number) for number in range(60)]
GEOMETRY_SEEDS = [create_seed(f"geometry {number}", subject="geometry") for number in range(6)]
TASK_PROBLEMS = [create_seed(f"task {level}", task="floor_sum", complexity=level) for level in (2, 5)]
HINTED_PROBLEM = replace(
    ROOT.create_child("reduce", Engine.EXACT, append_hint(ROOT.statement, f"Let $y = 2$. {MARKUP}"), "1"),
    origin="hint request",
    evidence=Evidence.DERIVED,
    hint_fraction=0.4,
).with_difficulty(0.5)
COMPOSED_PROBLEM = create_child(ROOT, "increase", component_ids=(GEOMETRY_SEEDS[0].id, ROOT.id))
FORMULA_PROBLEM = Problem.create_seed(
    r"Suppose that $x \not= 3$ and $\theta \le \frac{\pi}{2}$ are"
    "\nboth real. Let "
    r"$M = \begin{pmatrix} 1 & 2 \\ 3 & 4 \\ 5 & 6 \end{pmatrix}$ and "
    r"$f = \begin{cases} 1 & x > 0 \\ 2 & x < 0 \end{cases}$. Evaluate"
    f"$${' + '.join(f'{power}x^{{{power}}}' for power in range(2, 42))}$$",
    "1",
).with_difficulty(0.5)
REFUTED_CHILD = replace(create_child(ROOT, "increase", number=1), statement=f"Is $x^2$ refuted? {MARKUP}")


def create_group_event(problem, step, number, pass_rate):
    """Return a trainer's group of two rollouts, whose problem was `10 * step` seconds old."""
    event = create_curated_event(problem, checkpoint=CHECKPOINTS[0])
    diagnosis = replace(event.diagnosis, pass_rate=pass_rate, step=step, age_s=10.0 * step)
    group = RolloutGroup(attempt_ids=(f"{step} {number} a", f"{step} {number} b"), step=step)
    return replace(event, diagnosis=diagnosis, group=group)


def write_dashboard_rows(lake):
    # Two windows of 128 groups. The share with unequal rewards is 25% at complexity 2, and then 75% at complexity 5.
    group_events = [
        create_group_event(problem, step, number, 0.5 if number < unequal_count else 0.0)
        for problem, step, unequal_count in zip(TASK_PROBLEMS, (1, 2), (32, 96), strict=True)
        for number in range(128)
    ]
    events = [create_curated_event(problem, checkpoint=CHECKPOINTS[0]) for problem in (ROOT, *ALGEBRA_CHILDREN[:20])]
    write_events(lake, *events, *group_events)
    write_events(lake, *(create_curated_event(child, Route.UP, CHECKPOINTS[1]) for child in ALGEBRA_CHILDREN[20:40]))
    problems = (*ALGEBRA_CHILDREN[40:], *GEOMETRY_SEEDS, HINTED_PROBLEM, COMPOSED_PROBLEM, FORMULA_PROBLEM)
    write_events(
        lake,
        *(create_curated_event(problem, checkpoint=CHECKPOINTS[2]) for problem in problems),
        RejectedEvent.from_problem(REFUTED_CHILD, "verify.teacher", Rejection(RejectionReason.REFUTED, MARKUP)),
        RejectedEvent(
            origin="failed request",
            stage="down",
            rejection=Rejection(RejectionReason.NO_REWRITE, "the parent has one step"),
            agent="reduce",
            parent_id=ROOT.id,
        ),
    )
