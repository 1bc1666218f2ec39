"""The model backends, and the `Model` implementation that gives each role access to one."""

from .manager import ModelManager
from .role_model import RoleModel

__all__ = ["ModelManager", "RoleModel"]
