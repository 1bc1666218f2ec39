"""Selects the worked examples of the writer's prompt, so that they are at the parent's level."""

from ...schemas.events import RewriteRequest
from ...schemas.problem import Domain, Problem, compute_level
from .prompt_templates import PromptTemplates, get_system_text

# A parent of a lower level gets the example in the agent's own prompt file.
_MIN_LEVEL_BY_TIER = {"advanced": 4, "intermediate": 2}
_MAX_SIMILAR_PROBLEMS = 2
_MAX_LEVEL_DIFFERENCE = 1


def build_agent_prompt(templates: PromptTemplates, name: str, parent: Problem) -> str:
    """Return the prompt `name`, with the worked example for the level of `parent` instead of its own.

    An override of `name` keeps its own example, unless the file for that level is also overridden.
    """
    tier = next((tier for tier, min_level in _MIN_LEVEL_BY_TIER.items() if (parent.level or 0) >= min_level), None)
    example_name = f"examples/{name}_{tier}"
    if example_name not in templates or (templates.is_overridden(name) and not templates.is_overridden(example_name)):
        return templates[name]
    return f"{get_system_text(templates[name])}\n{templates[example_name]}"


def select_similar_problems(request: RewriteRequest) -> list[Problem]:
    """Return the stored examples of `request`, except those far from both the parent's and the requested level."""
    levels = [
        level for level in (request.parent.level, request.difficulty and compute_level(request.difficulty)) if level
    ]

    def is_near_level(example: Problem) -> bool:
        distances = (abs(example.level - level) for level in levels if example.level)
        return min(distances, default=0) <= _MAX_LEVEL_DIFFERENCE

    examples = [example for example in request.examples if example.id != request.parent.id and is_near_level(example)]
    return examples[:_MAX_SIMILAR_PROBLEMS]


def get_worked_solution(problem: Problem) -> str | None:
    """Return the solution to show for a maths problem. A code problem's solution would repeat its reference program."""
    return problem.solution if problem.domain == Domain.MATH else None
