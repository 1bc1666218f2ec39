"""Parsing of a model spec: the string that selects a role's backend and model."""

from enum import Enum, unique
from typing import NamedTuple, Self

from msgspec import Struct

TRAINER_STUDENT = "trainer"  # the student's spec when an RL trainer takes the problems; it has no backend


class BackendTraits(NamedTuple):
    prefix: str | None = None  # selects the backend when a spec starts with it
    requires_prices: bool = False  # requests may cost money, so `max_cost` needs the role's prices
    can_abandon_requests: bool = False  # requests are cheap to repeat, so a finished run does not wait for them


@unique
class BackendKind(Enum):
    """The model backends. `infra/models/registry.py` maps each one to its class."""

    SERVER = BackendTraits(requires_prices=True)
    TRANSFORMERS = BackendTraits(can_abandon_requests=True)
    VLLM = BackendTraits(prefix="vllm:")


class ServerSpec(Struct, frozen=True):
    url: str  # not validated
    model_name: str | None


class ModelSpec(Struct, frozen=True):
    text: str
    kind: BackendKind
    model_name: str  # without the backend's prefix; empty for a URL with no #NAME
    servers: tuple[ServerSpec, ...] = ()  # only for `BackendKind.SERVER`

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Parse `URL[#NAME][,URL[#NAME]]...`, `PREFIX:NAME`, or a transformers model name or directory.

        A server without a `#NAME` takes the last name in the list.
        """
        if "://" in text:
            entries = [entry.strip().partition("#") for entry in text.split(",")]
            default_name = next((name for _, _, name in reversed(entries) if name), None)
            servers = tuple(ServerSpec(url, name or default_name) for url, _, name in entries)
            return cls(text, BackendKind.SERVER, default_name or "", servers)
        for kind in BackendKind:
            if (prefix := kind.value.prefix) and text.startswith(prefix):
                return cls(text, kind, text.removeprefix(prefix))
        return cls(text, BackendKind.TRANSFORMERS, text)

    @property
    def server_count(self) -> int:
        return len(self.servers) or 1

    @property
    def requires_prices(self) -> bool:
        return self.kind.value.requires_prices

    @property
    def can_abandon_requests(self) -> bool:
        return self.kind.value.can_abandon_requests
