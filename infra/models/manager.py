"""Opens each role's model and owns the backends."""

import asyncio
from collections import defaultdict
from functools import reduce
from typing import Self

from ...schemas.errors import UserError
from ...schemas.model_spec import TRAINER_STUDENT, ModelSpec
from ...schemas.settings import ROLES, Settings
from ...schemas.settings.models import RoleSettings
from .backend import BackendConfig
from .registry import create_backend
from .role_model import RoleModel
from .shared_backend import SharedBackend


class ModelManager:
    """Opens each role's model on first use, and closes every backend when the `async with` block exits.

    Roles with the same spec share one backend. If their serving settings differ, the order of `ROLES` sets precedence.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._models: dict[str, RoleModel] = {}
        self._backends: dict[ModelSpec, SharedBackend] = {}
        self._locks: defaultdict[ModelSpec, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(backend.close() for backend in self._backends.values()))

    async def open_model(self, role: str) -> RoleModel | None:
        """Return the model of `role`, ready for requests, or None if the role has no model.

        Raise `UserError` for an invalid model name, URL or API key.
        """
        role_settings = self._settings.resolve_role(role)
        if (spec := role_settings.spec) is None:
            return None
        if spec.text == TRAINER_STUDENT:
            raise UserError(
                f"{role}: `{TRAINER_STUDENT}` only takes problems from the feed; pass a model with --{role}"
            )
        async with self._locks[spec]:
            if role not in self._models:
                try:
                    if spec not in self._backends:
                        self._backends[spec] = SharedBackend(create_backend(build_backend_config(self._settings, spec)))
                    self._models[role] = await RoleModel.from_backend(role, role_settings, self._backends[spec])
                except UserError as error:
                    raise UserError(f"{role}: {error}") from None
        return self._models[role]


def build_backend_config(settings: Settings, spec: ModelSpec) -> BackendConfig:
    """Return the configuration of the backend that all roles with `spec` share."""
    settings_by_role = {
        role: role_settings for role in ROLES if (role_settings := settings.resolve_role(role)).spec == spec
    }
    serving_settings = reduce(RoleSettings.merge_serving_settings, settings_by_role.values())
    return BackendConfig(spec, tuple(settings_by_role), serving_settings, settings)
