"""The prompt that the student receives. Attempts, evaluation, training and exports all use it."""

from ..schemas.problem import Domain
from ..schemas.protocols import Message
from ..schemas.settings.prompt import PROBLEM_SLOT, PromptSettings

_DEFAULT_PROMPT = PromptSettings()


def build_student_messages(
    statement: str, domain: str, prompt: PromptSettings = _DEFAULT_PROMPT
) -> tuple[Message, ...]:
    """Return the messages for a problem. Only `{problem}` is replaced, so a template can contain `\\boxed{}`."""
    template = prompt.code_template if domain == Domain.CODE else prompt.template
    user_message = Message("user", template.replace(PROBLEM_SLOT, statement))
    return (Message("system", prompt.system), user_message) if prompt.system else (user_message,)
