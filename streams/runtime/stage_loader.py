"""Imports a stage's handler class, and binds its constructor to the services that it names."""

import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import fields
from functools import partial

from .. import stages
from ..stage_spec import StageSpec
from ..stages.base import Stage
from .services import Services


def load_stage_class(stage: StageSpec) -> type[Stage]:
    return pkgutil.resolve_name(f"{stages.__name__}.{stage.handler}")


def bind_services(stage_class: type[Stage], services: Services) -> Callable[[], Stage]:
    """Return a factory for `stage_class`. Each constructor parameter receives the field of `services` of that name."""
    service_names = [field.name for field in fields(Services)]
    parameter_names = inspect.signature(stage_class).parameters
    for name in parameter_names:
        if name not in service_names:
            raise TypeError(
                f"the constructor parameter {name!r} of {stage_class.__name__} is not a field of Services; "
                f"choose from {', '.join(service_names)}"
            )
    return partial(stage_class, **{name: getattr(services, name) for name in parameter_names})
