"""The generators of the optional reasoning-gym library, as tasks. Its own scorers grade the answers.

`reasoning_gym_tasks.toml` is an allowlist for one release. Some scorers pass the answer to `eval` or `parse_expr`, so
another release is not loaded.
"""

import re
import tomllib
import warnings
from collections.abc import Mapping
from functools import cache, lru_cache, partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from random import Random
from typing import Any

from ....schemas.errors import UserError
from ....schemas.problem import Subject
from ....schemas.text import compute_hash
from .protocol import Instance, Parameters, Task, TaskSource

NAME_PREFIX = "gym_"
SUPPORTED_VERSION = "0.1.25"

_LEVELS = (0.5, 4.0)  # the library has no ratings that compare its generators
_MAX_ANSWER_CHARS = 20_000
_TEXT_COMMAND = re.compile(r"\\(?:text|math)[a-z]*\{([^{}]*)\}")
_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
_ARROW = re.compile(r"(?<!\\)\\(?:to|(?:long)?rightarrow)(?![a-z])", re.IGNORECASE)
_LAYOUT = re.compile(r"\\(?:begin|end)\{\w+\}(?:\{[lcr| ]+\})?|\\(?:left|right|hline)|\^\{?\\circ\}?|\\[,;!]|\$")
_SINGLE_NUMBER = re.compile(r"(?:[a-z] ?= ?)?(-?(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d+)?)")  # as in "x = 1,250"
_SYMBOLS = {r"\\": "\n", "&": " ", r"\times": "×", r"\cdot": "×", r"\#": "#", r"\ ": " ", r"\{": "{", r"\}": "}"}


def check_installation() -> None:
    """Raise `UserError` unless the supported release of reasoning-gym is installed."""
    if (installed_version := _get_installed_version()) != SUPPORTED_VERSION:
        state = f"{installed_version} is installed" if installed_version else "it is not installed"
        raise UserError(
            f"these tasks need reasoning-gym {SUPPORTED_VERSION}, and {state}; "
            f"install reasoning-gym=={SUPPORTED_VERSION} in Funicular's environment"
        )


@cache
def load_gym_tasks() -> Mapping[str, Task]:
    """Return the allowed tasks by name, or none if the library is missing. It is imported on first generation."""
    if _get_installed_version() != SUPPORTED_VERSION:
        return {}
    allowlist = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    tasks = (
        create_gym_task(dataset_name, Subject(subject), max_level)
        for subject, max_levels in allowlist.items()
        for dataset_name, max_level in max_levels.items()
    )
    return {task.name: task for task in tasks}


def create_gym_task(dataset_name: str, subject: Subject, max_level: int) -> Task:
    """Return the task whose complexity is the level of the curriculum of `dataset_name`."""
    return Task(
        name=NAME_PREFIX + dataset_name,
        subject=subject,
        description=f"The {dataset_name} generator of reasoning-gym, with complexities 0 to {max_level}.",
        levels=_LEVELS,
        generate=partial(_generate_instance, dataset_name),
        check=partial(_check_answer, dataset_name, max_level),
        max_complexity=max_level,
        source=TaskSource.REASONING_GYM,
    )


def _get_installed_version() -> str | None:
    try:
        return version("reasoning-gym")
    except PackageNotFoundError:
        return None


def create_dataset(dataset_name: str, level: int, seed: int) -> Any:
    """Return the library's data set of one item, configured by `level` of its curriculum."""
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):  # from its dependency cellpylib
        from reasoning_gym import factory  # pyright: ignore[reportMissingImports]
        from reasoning_gym.coaching import base_curriculum  # pyright: ignore[reportMissingImports]

    curriculum = factory.create_curriculum(dataset_name)
    curriculum.set_global_level(level)
    # By default a level also samples from all lower levels.
    context = base_curriculum.DefaultCurriculumContext(base_curriculum.RangeAttributeMode.UPPER_BOUND)
    config = curriculum.generate_configuration({"seed": seed, "size": 1}, context)
    return factory.DATASETS[dataset_name][0](config=config)


@lru_cache(maxsize=64)  # the attempts at one problem share an entry
def _generate_entry(dataset_name: str, level: int, seed: int) -> tuple[Any, dict[str, Any]]:
    dataset = create_dataset(dataset_name, level, seed)
    return dataset, dataset[0]


def _generate_instance(dataset_name: str, complexity: int, rng: Random) -> Instance | None:
    seed = rng.getrandbits(31)
    _, entry = _generate_entry(dataset_name, complexity, seed)
    if not (answer := str(entry["answer"] or "").strip()):
        return None
    parameters = {"level": complexity, "seed": seed, "question_hash": compute_hash(entry["question"])}
    return Instance(statement=entry["question"].strip(), answer=answer, steps=(), parameters=parameters)


def _check_answer(dataset_name: str, max_level: int, parameters: Parameters, answer: str) -> bool:
    """Return whether the scorer gives `answer` full marks, as written or without its LaTeX markup.

    The entry is generated again, so that no text from a stored row reaches the scorer.
    """
    dataset, entry = _generate_entry(dataset_name, min(max_level, int(parameters["level"])), int(parameters["seed"]))
    if compute_hash(entry["question"]) != parameters["question_hash"]:
        raise LookupError(f"reasoning-gym's {dataset_name} no longer generates the stored question")
    if len(answer) > _MAX_ANSWER_CHARS:
        return False
    return any(_is_accepted(dataset, entry, text) for text in dict.fromkeys((answer, _strip_latex(answer))))


def _is_accepted(dataset: Any, entry: dict[str, Any], answer: str) -> bool:
    try:
        return dataset.score_answer(answer, entry) >= 1
    except ValueError, ArithmeticError, LookupError, TypeError:  # how some scorers reject a malformed answer
        return False


def _strip_latex(answer: str) -> str:
    text = _ARROW.sub("→", answer)  # must precede `_LAYOUT`, which matches the `\right` of `\rightarrow`
    text = _LAYOUT.sub("", _FRACTION.sub(r"\1/\2", _TEXT_COMMAND.sub(r"\1", text))).replace("{,}", ",")
    if number := _SINGLE_NUMBER.fullmatch(text):
        return number[1].replace(",", "")
    for command, symbol in _SYMBOLS.items():
        text = text.replace(command, symbol)
    return "\n".join(" ".join(line.split()) for line in text.strip().splitlines() if line.strip())
