"""The digit tasks as plug-ins. `harness.rl.plugin:TASK_up_to_N` is the task `TASK` with `max_complexity` N."""

from functools import cache, partial

from funicular.processors.plugins import Instance, Task
from funicular.schemas.problem import Subject
from harness.rl.digit_tasks import TASKS, generate_problem

LEVELS = (0.3, 1.5)  # the same for every task, so the ratings say nothing about which is harder


def generate_instance(task, complexity, rng):
    problem = generate_problem(task, complexity, rng)
    steps = [f"The result is {problem.answer}."]  # it gives no hint, which the model could not read
    return Instance(
        statement=problem.statement, answer=problem.answer, steps=steps, parameters={"x": problem.statement}
    )


def get_plugin_name(task, max_complexity):
    return f"{__name__}:{task}_up_to_{max_complexity}"


@cache
def __getattr__(name):
    task, _, max_complexity = name.partition("_up_to_")
    if task not in TASKS:
        raise AttributeError(name)
    return Task(
        name=task,
        subject=Subject.DISCRETE_MATHEMATICS,
        levels=LEVELS,
        generate=partial(generate_instance, task),
        max_complexity=int(max_complexity),
    )
