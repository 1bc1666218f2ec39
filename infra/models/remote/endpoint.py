"""One OpenAI-compatible server. It adapts requests to what the server accepts."""

import asyncio
import logging
import math
import time
from typing import Any, NamedTuple

import aiohttp

from ....schemas.errors import UserError
from ....schemas.protocols import Completion, FinishReason, Message
from ....schemas.settings import RoleSettings
from ..backend import BASE_WEIGHTS, BackendRequest, Weights
from . import negotiation
from .address import ServerAddress
from .chat_requests import RequestOptions, build_request_body
from .chat_responses import ResponseParser
from .errors import EndpointError, ErrorCause
from .http_client import HttpClient, Response
from .lora import AdapterClient, is_missing_adapter_error
from .model_list import ModelCard, find_model_card, parse_model_list
from .negotiation import Fallback

log = logging.getLogger(__name__)

_METADATA_TIMEOUT_S = 10.0
_PROBE_TIMEOUT_S = 60.0
_QUOTA_GRACE_S = 60.0  # some providers report a per-minute limit as an exhausted quota
_SILENTLY_OMITTED_FIELDS = ("max_tokens", "n", "seed", "stream_options", "stream_interval", "response_format")

# A minimal request, which distinguishes a failing server from a request that the server cannot process.
PROBE_REQUEST = BackendRequest(messages=(Message("user", "Hi"),), seed=0, temperature=1.0, max_tokens=1)


class _Exchange(NamedTuple):
    body: dict[str, Any]
    response: Response
    completions: list[Completion]  # empty unless the request succeeded


class Endpoint:
    """Sends requests to the server at `address`, omitting the fields that it has rejected before."""

    def __init__(self, address: ServerAddress, session: aiohttp.ClientSession, settings: RoleSettings) -> None:
        self.url = address.url
        self.model = address.model or ""
        self.has_explicit_model = address.model is not None
        self.card = ModelCard(self.model)
        self._client = HttpClient(address, session, settings.timeout_s)
        self.adapters = AdapterClient(self._client)
        self.activity = self._client.activity
        self._options = RequestOptions(context_length=settings.context_length)
        self._last_success_at = -math.inf
        self._tokens_per_completion = 0  # in the last response
        self._rejected_prompt_count = 0

    async def fetch_model_info(self) -> None:
        """Validate the URL, the API key and the model name, and set `model` and `card`."""
        response = await self._request_model_list()
        if response.status in (429, 502, 503, 504) or (not self.model and response.status not in (200, 404, 405, 501)):
            raise self._client.create_error(response)
        cards = parse_model_list(response.body) if response.status == 200 else None
        card = find_model_card(cards or [], self.model)
        if card is None:
            # Many providers do not list every name that they accept, so a request decides.
            if (reason := await self._probe_model() if self.model else "") is not None:
                raise UserError(self._describe_missing_model(cards, reason))
            card = find_model_card(cards or [], "") or self.card
        self.card, self.model = card, self.model or card.id
        self._options = self._options._replace(context_length=self._options.context_length or card.get_context_length())
        self._client.streaming.supports_stream_interval = card.owned_by == "vllm"
        self.adapters.is_sglang = card.owned_by == "sglang"

    async def check_reachable(self) -> None:
        """Raise `EndpointError` unless the server responds to a request for its model list, which costs no tokens."""
        response = await self._request_model_list()
        if response.status in (502, 503, 504):
            raise self._client.create_error(response)

    async def request_completions(self, weights: Weights, request: BackendRequest) -> list[Completion]:
        """Return between 1 and `request.n` completions.

        Raise `EndpointError`, or `UserError` if the configuration is invalid.
        """
        model = self.model if weights == BASE_WEIGHTS else self.adapters.get_model_name(self.model, weights)
        options = self._options
        exchange = await self._post_chat(request, model, options)
        if weights != BASE_WEIGHTS and is_missing_adapter_error(exchange.response):
            await self.adapters.load_adapter(weights)
            exchange = await self._post_chat(request, model, options)
        fallbacks: list[Fallback] = []
        while not exchange.completions:
            status, error_text = exchange.response.status, exchange.response.text
            is_filtered = negotiation.is_filter_error(status, error_text)
            fallback = None if is_filtered else negotiation.find_fallback(status, error_text, exchange.body, options)
            if fallback is None:
                if not (is_filtered or negotiation.is_length_error(status, error_text)):
                    raise self._create_error(exchange.response)
                self._log_rejected_prompt(exchange.response)
                return request.create_failed_completions()
            fallbacks.append(fallback)
            options = fallback.options
            exchange = await self._post_chat(request, model, options)
        if fallbacks:
            await self._update_options(request, model, fallbacks)
        return exchange.completions

    async def _request_model_list(self) -> Response:
        timeout_s = min(self._client.timeout_s, _METADATA_TIMEOUT_S)
        return await self._client.send_request(self._client.address.build_url("models"), None, timeout_s)

    async def _probe_model(self) -> str | None:
        """Return the server's error if it rejects `model`, and otherwise None."""
        try:
            await self.request_completions(BASE_WEIGHTS, PROBE_REQUEST)
        except EndpointError as error:
            if error.cause is not ErrorCause.INVALID_REQUEST and error.status != 404:
                raise
            return str(error)
        return None

    def _describe_missing_model(self, cards: list[ModelCard] | None, reason: str) -> str:
        if cards is None and not self.model:
            return f"{self.url} lists no models: check the URL (it usually ends in /v1), or name the model as URL#NAME"
        if cards is None:
            return f"{self.url} has no model {self.model!r}, or is not an OpenAI-compatible API: {reason}"
        names = self._client.address.redact_api_key(", ".join(card.id for card in cards)) or "nothing"
        problem = f"has no model {self.model!r}" if self.model else "does not have exactly one model"
        return f"{self.url} {problem}. It serves {names}; select one with {self.url}#NAME. {reason}".strip()

    async def _post_chat(self, request: BackendRequest, model: str, options: RequestOptions) -> _Exchange:
        is_probe = request is PROBE_REQUEST
        stream_fields = {} if is_probe else self._client.streaming.build_stream_fields()
        body, parser = build_request_body(request, model, options, stream_fields), ResponseParser(request)
        try:
            async with asyncio.timeout(_PROBE_TIMEOUT_S if is_probe else None):
                response = await self._client.post_chat(body, parser)
            completions = parser.build_completions() if response.status == 200 else []
        except TimeoutError:
            raise EndpointError(ErrorCause.TIMEOUT, f"{self.url} did not respond to a probe") from None
        except (ValueError, RecursionError) as error:
            message = f"{self.url} sent an invalid response ({self._client.address.redact_api_key(str(error))})"
            raise self._add_usage(EndpointError(ErrorCause.SERVER_ERROR, message), request, parser) from None
        except EndpointError as error:
            raise self._add_usage(error, request, parser) from None
        if parser.error is not None and parser.count_tokens()[1]:  # the request was valid, since it had output
            raise self._add_usage(self._client.create_error(response._replace(status=500)), request, parser)
        if negotiation.is_output_limit_error(response.status, response.text):
            prompt_tokens, max_tokens = parser.count_tokens()[0], options.limit_max_tokens(request)
            completions = [
                Completion(
                    text="", finish=FinishReason.LENGTH, prompt_tokens=prompt_tokens, completion_tokens=max_tokens
                )
            ]
        if completions and not is_probe:
            self._last_success_at, self._tokens_per_completion = time.monotonic(), completions[0].completion_tokens
        return _Exchange(body, response, completions)

    def _add_usage(self, error: Exception, request: BackendRequest, parser: ResponseParser) -> Exception:
        """Record in `error` the tokens that the server generated for the failed request, and return `error`."""
        if isinstance(error, EndpointError):
            prompt_tokens, completion_tokens = parser.count_tokens()
            if error.cause is ErrorCause.TIMEOUT and not parser.is_stream:  # its output is unknown, but is billed
                completion_tokens = request.n * min(self._tokens_per_completion, request.max_tokens)
            error.prompt_tokens, error.completion_tokens = prompt_tokens if completion_tokens else 0, completion_tokens
        return error

    def _create_error(self, response: Response) -> EndpointError | UserError:
        error = self._client.create_error(response)
        has_no_credit = response.status == 402 or (response.status == 429 and "insufficient_quota" in response.text)
        if has_no_credit and time.monotonic() - self._last_success_at > _QUOTA_GRACE_S:
            return UserError(f"{error}: add credit or raise the account's quota, then resume the run")
        if has_no_credit:
            return EndpointError(ErrorCause.UNREACHABLE, str(error))
        return error

    def _log_rejected_prompt(self, response: Response) -> None:
        self._rejected_prompt_count += 1
        if self._rejected_prompt_count.bit_count() == 1:  # a power of two
            reason = self._client.describe_response(response)
            log.warning("%s rejected a prompt (%d so far): %s", self.url, self._rejected_prompt_count, reason)

    async def _update_options(self, request: BackendRequest, model: str, fallbacks: list[Fallback]) -> None:
        """Apply to later requests what `fallbacks` reveal. The last of them has just succeeded."""
        options, fields = fallbacks[-1].options, {fallback.named_field for fallback in fallbacks}
        guessed_field = next(
            (fallback.guessed_field for fallback in reversed(fallbacks) if fallback.guessed_field), None
        )
        if guessed_field and await self._is_field_rejected(guessed_field, request, model, options):
            fields.add(guessed_field)
        for field in fields - self._options.omitted_fields:
            if field is not None:
                level = logging.INFO if field in _SILENTLY_OMITTED_FIELDS else logging.WARNING
                log.log(level, "%s rejects the field %s, so it is no longer sent", self.url, field)
                self._options = self._options._replace(omitted_fields=self._options.omitted_fields | {field})
        max_tokens = min((fallback.max_tokens for fallback in fallbacks if fallback.max_tokens), default=None)
        if max_tokens and max_tokens < self._options.max_tokens:
            log.warning("%s limits the length of a completion, so max_tokens is now %d", self.url, max_tokens)
            self._options = self._options._replace(max_tokens=max_tokens)
        if options.context_length not in (None, self._options.context_length):
            log.warning("%s has a context of %d tokens, which limits max_tokens", self.url, options.context_length)
            self._options = self._options._replace(context_length=options.context_length)

    async def _is_field_rejected(
        self, field: str, request: BackendRequest, model: str, options: RequestOptions
    ) -> bool:
        """Return whether a one-token request with `field` fails. If not, the earlier error had another cause."""
        if field in self._options.omitted_fields:
            return True
        options = options._replace(omitted_fields=options.omitted_fields - {field}, max_tokens=1)
        try:
            exchange = await self._post_chat(request, model, options)
        except EndpointError:
            return False
        return not exchange.completions and exchange.response.status in (400, 422, 500, 501)
