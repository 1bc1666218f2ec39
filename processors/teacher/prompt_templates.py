"""Loading and rendering of the prompt files, with the user's overrides.

A template is system text followed by turns, each of which starts with a line `[user]` or `[assistant]`. `{{name}}` is
a slot.
"""

import re
from pathlib import Path

from ...schemas.contest import is_contest
from ...schemas.errors import UserError
from ...schemas.problem import Problem
from ...schemas.protocols import Message

BUILTIN_DIRECTORY = Path(__file__).with_name("prompts")

_SLOT = re.compile(r"\{\{([a-z_]{2,})\}\}")
_TURN_HEADER = re.compile(r"^\[(user|assistant)\]$", re.MULTILINE)


class PromptTemplates:
    """The templates by name. A file in `override_directory` replaces the built-in file of the same name."""

    def __init__(self, override_directory: str | None = None) -> None:
        self._templates = _read_templates(BUILTIN_DIRECTORY)
        self._overridden_names: set[str] = set()
        if override_directory is not None:
            self._load_overrides(Path(override_directory).expanduser())

    def __getitem__(self, name: str) -> str:
        return self._templates[name]

    def __contains__(self, name: str) -> bool:
        return name in self._templates

    def is_overridden(self, name: str) -> bool:
        return name in self._overridden_names

    def _load_overrides(self, directory: Path) -> None:
        overrides = _read_templates(directory)
        if not overrides:
            raise UserError(
                f"teaching.prompts: there are no .txt files in {directory}; copy some from {BUILTIN_DIRECTORY}"
            )
        for name, template in overrides.items():
            path = f"{directory / name}.txt"
            if name not in self._templates:
                raise UserError(f"{path} replaces no prompt; the names are {', '.join(self._templates)}")
            expected_slots = set(_SLOT.findall(self._templates[name]))
            if set(_SLOT.findall(template)) != expected_slots:
                slot_list = " ".join("{{" + slot + "}}" for slot in sorted(expected_slots)) or "none"
                raise UserError(f"{path} must have the same slots as the prompt it replaces: {slot_list}")
        self._templates |= overrides
        self._overridden_names.update(overrides)


def get_prompt_suffix(problem: Problem) -> str:
    """Return the end of the names of the prompts for `problem`: `math`, `code` or `contest`."""
    return "contest" if is_contest(problem.tests) else problem.domain


def get_system_text(template: str) -> str:
    """Return the part of `template` before its first turn."""
    return _TURN_HEADER.split(template)[0].rstrip()


def fill_slots(template: str, **values: str) -> str:
    """Replace the slots in a single pass, so that slot syntax inside `values` is left unchanged."""
    return _SLOT.sub(lambda slot: values.get(slot[1], slot[0]), template).strip()


def render_messages(template: str, **values: str) -> tuple[Message, ...]:
    """Split `template` into turns and then fill its slots, so that no value can start a turn.

    A template without turn headers becomes one user message.
    """
    preamble, *roles_and_texts = _TURN_HEADER.split(template)
    if not roles_and_texts:
        return (Message("user", fill_slots(preamble, **values)),)
    turns = [("system", preamble), *zip(roles_and_texts[::2], roles_and_texts[1::2], strict=True)]
    return tuple(Message(role, fill_slots(text, **values)) for role, text in turns if text.strip())  # pyright: ignore[reportArgumentType]


def _read_templates(directory: Path) -> dict[str, str]:
    templates = {}
    for path in sorted(directory.rglob("*.txt")):
        try:
            templates[path.relative_to(directory).with_suffix("").as_posix()] = path.read_text("utf-8").strip()
        except (OSError, UnicodeDecodeError) as error:
            raise UserError(f"cannot read the prompt {path} ({error}); it must be a UTF-8 text file") from error
    return templates
