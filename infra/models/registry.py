"""Maps each `BackendKind` to the class that implements it."""

import importlib

from ...schemas.model_spec import BackendKind
from .backend import Backend, BackendConfig

# Each value is `module:class`. A module is imported only when a spec selects it, to keep start-up fast.
_BACKEND_CLASSES = {
    BackendKind.SERVER: ".remote.backend:ServerBackend",
    BackendKind.TRANSFORMERS: ".local.backend:LocalBackend",
    BackendKind.VLLM: ".vllm.backend:VllmBackend",
}


def create_backend(config: BackendConfig) -> Backend:
    module_name, _, class_name = _BACKEND_CLASSES[config.spec.kind].partition(":")
    return getattr(importlib.import_module(module_name, __package__), class_name)(config)
