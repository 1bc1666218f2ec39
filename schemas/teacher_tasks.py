"""A task that the teacher wrote, before and after its admission."""

from typing import Annotated

from msgspec import Struct

from .problem import Subject, describe_field

NAME_PREFIX = "teacher_"
WRITE_TASK_STRATEGY = "write_task"


def is_teacher_task(task_name: str | None) -> bool:
    return task_name is not None and task_name.startswith(NAME_PREFIX)


class TaskDraft(Struct, frozen=True, kw_only=True):
    """The teacher's definition of a task."""

    name: Annotated[str, describe_field("The task column of its rows; it ends in a hash of program")]
    subject: Annotated[Subject, describe_field("The subject of its rows")]
    description: Annotated[str, describe_field("The teacher's summary of the task")]
    min_level: Annotated[float, describe_field("The teacher's rating of complexity 0")]
    max_level: Annotated[float, describe_field("The teacher's rating of complexity 10")]
    program: Annotated[str, describe_field("Python that defines generate(complexity, rng); run it only in a sandbox")]


class AdmittedTask(TaskDraft, frozen=True, kw_only=True):
    """A task with the results of its admission."""

    max_complexity: Annotated[int, describe_field("The highest complexity that blind_program confirmed")]
    blind_program: Annotated[str, describe_field("An efficient solve(statement), written blind; it checks every row")]
    brute_force: Annotated[str, describe_field("A brute-force solve(statement), written blind")]
    phrases: Annotated[tuple[str, ...], describe_field("The word pairs that the author of blind_program was shown")]
