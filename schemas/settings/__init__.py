"""The settings schema: `Settings` and its sections."""

from .models import RoleSettings
from .prompt import PromptSettings
from .root import DEFAULT_STUDENT, ROLES, TEACHER_ROLES, Settings
from .sandbox import SandboxSettings
from .seeds import SeedSettings
from .teaching import TeachingSettings
from .training import TrainingSettings

__all__ = [
    "DEFAULT_STUDENT",
    "ROLES",
    "TEACHER_ROLES",
    "PromptSettings",
    "RoleSettings",
    "SandboxSettings",
    "SeedSettings",
    "Settings",
    "TeachingSettings",
    "TrainingSettings",
]
