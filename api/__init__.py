"""The Python API, which needs no broker. Each name is imported on first use, so that grading does not load Arrow."""

lazy from ..processors.grader import grade
lazy from ..schemas.errors import ServiceUnavailableError, UserError
lazy from ..schemas.outcomes import Rejection, Verdict
lazy from ..schemas.problem import Problem
lazy from .agents import apply_agent
lazy from .grading import grade_response
lazy from .seeds import read_seeds
lazy from .tables import read_table
lazy from .tasks import generate_problems

__all__ = [
    "Problem",
    "Rejection",
    "ServiceUnavailableError",
    "UserError",
    "Verdict",
    "apply_agent",
    "generate_problems",
    "grade",
    "grade_response",
    "read_seeds",
    "read_table",
]
