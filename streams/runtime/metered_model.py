"""A model wrapper that adds the tokens and cost of each call to the current event."""

from ...infra.models import RoleModel
from ...schemas.outcomes import Usage
from ...schemas.protocols import Completion, CompletionRequest
from ...schemas.settings.models import RoleSettings
from ..caches.completion_cache import CompletionCache
from .event_context import current_event_context

_TOKENS_PER_PRICE_UNIT = 1e6


class MeteredModel:
    """The `Model` that processors call inside a stage."""

    def __init__(self, role: str, model: RoleModel, settings: RoleSettings, cache: CompletionCache | None) -> None:
        self.model = model
        self.total_usage = Usage(stage="all", role=role)
        self._role = role
        self._settings = settings
        self._cache = cache

    @property
    def name(self) -> str:
        return self.model.name

    async def complete(self, request: CompletionRequest) -> list[Completion]:
        if self._cache is None:
            completions = await self.model.complete(request)
        else:
            completions = await self._cache.fetch_completions(self.model, self._settings, request)
        self._record_usage(completions)
        return completions

    def _record_usage(self, completions: list[Completion]) -> None:
        prompt_tokens = sum(completion.prompt_tokens for completion in completions)
        completion_tokens = sum(
            completion.completion_tokens + completion.abandoned_tokens for completion in completions
        )
        prompt_price, completion_price = self._settings.prompt_price or 0, self._settings.completion_price or 0
        context = current_event_context.get()
        usage = Usage(
            stage=context.stage,
            role=self._role,
            calls=1,
            prompt_tokens=prompt_tokens,
            completion_tokens=completion_tokens,
            cost=(prompt_tokens * prompt_price + completion_tokens * completion_price) / _TOKENS_PER_PRICE_UNIT,
        )
        context.usage.append(usage)
        self.total_usage += usage
