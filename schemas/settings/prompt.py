"""The settings of the student's prompt."""

from typing import Annotated

from ..errors import UserError
from ..problem import describe_field
from .section import SettingsSection

PROBLEM_SLOT = "{problem}"


class PromptSettings(SettingsSection, frozen=True, kw_only=True):
    system: Annotated[str, describe_field("The system prompt; empty for none")] = ""
    template: Annotated[str, describe_field("The user message of a maths problem; {problem} is the statement")] = (
        PROBLEM_SLOT
    )
    code_template: Annotated[str, describe_field("The user message of a code problem")] = (
        f"{PROBLEM_SLOT}\n\nGive the whole program in one Python code block."
    )

    def __post_init__(self) -> None:
        for name in ("template", "code_template"):
            if PROBLEM_SLOT not in getattr(self, name):
                raise UserError(f"prompt.{name} must contain {PROBLEM_SLOT}, which is replaced by the statement")
