"""Loopback mocks of hosted APIs and inference servers, with the behaviour that their docs, source or users report."""

import json
from typing import ClassVar

from aiohttp import web

from funicular.infra.simulation.encoding import count_tokens
from funicular.infra.simulation.server import SimulatedServer, create_error_response

MODEL = "model-1"
API_KEY = "provider-key"
CONTEXT_LENGTH = 16_384


class Provider(SimulatedServer):
    """Serves `MODEL`. A subclass sets the path, the model list and the rejected fields."""

    path = "/v1"
    query = ""
    listed_models: ClassVar = {"data": [{"id": MODEL}]}
    rejected_fields: ClassVar = {}  # maps a field to a status and a message

    def __init__(self, respond=None):
        super().__init__(respond, model=MODEL, key=API_KEY)
        self.intercept = self.check_request

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}{self.path}{self.query}"

    def check_request(self, body):
        rejections = (rejection for field, rejection in self.rejected_fields.items() if field in body)
        return next((create_error_response(*rejection) for rejection in rejections), None)

    def _add_routes(self, router):
        router.add_get(f"{self.path}/models", self._list_models)
        router.add_post(f"{self.path}/chat/completions", self._handle_chat_request)

    async def _list_models(self, request):
        return web.json_response(self.listed_models)


class ContextCheckingProvider(Provider):
    context_error = ""

    def check_request(self, body):
        prompt_tokens = sum(count_tokens(message["content"]) for message in body["messages"])
        if (total_tokens := prompt_tokens + body["max_tokens"]) <= CONTEXT_LENGTH:
            return super().check_request(body)
        values = {
            "context": CONTEXT_LENGTH,
            "total": total_tokens,
            "prompt": prompt_tokens,
            "output": body["max_tokens"],
        }
        return create_error_response(400, self.context_error.format(**values))


class OpenAi(Provider):
    """A reasoning model, for an organization that may not stream."""

    rejected_fields: ClassVar = {
        "max_tokens": (400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        "top_p": (400, "Unsupported parameter: 'top_p' is not supported with this model."),
        "logprobs": (403, "You are not allowed to request logprobs from this model"),
        "stream": (400, "Your organization must be verified to stream this model."),
    }

    def check_request(self, body):
        if body.get("max_completion_tokens", 16) < 16:
            message = "Could not finish the message because max_tokens or model output limit was reached."
            return create_error_response(400, message)
        return super().check_request(body)


class Azure(Provider):
    """It has no list of deployments, and takes a key only in the `api-key` header."""

    path = f"/openai/deployments/{MODEL}"
    query = "?api-version=2025-01-01-preview"

    async def _list_models(self, request):
        return create_error_response(404, "Resource not found")

    @web.middleware
    async def _check_api_key(self, request, handler):
        if "api-version" not in request.query:
            return create_error_response(404, "Resource not found")
        if request.headers.get("api-key") != self.key:
            return create_error_response(401, "Access denied due to invalid subscription key")
        return await handler(request)


class AzureV1(Provider):
    path = "/openai/v1"
    listed_models: ClassVar = {"data": [{"id": "gpt-4.1"}, {"id": "gpt-4.1-mini"}]}


class Anthropic(Provider):
    rejected_fields: ClassVar = {
        "n": (400, "n: Input should be 1"),
        "top_p": (400, "`temperature` and `top_p` cannot both be specified for this model. Please use only one."),
    }

    async def _list_models(self, request):
        return create_error_response(401, "Invalid bearer token")


class Gemini(Provider):
    HIDDEN_TOKENS = 500
    path = "/v1beta/openai"
    listed_models: ClassVar = {"data": [{"id": f"models/{MODEL}"}, {"id": "models/other"}]}
    rejected_fields: ClassVar = {
        "seed": (400, 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'),
        "logprobs": (400, f"Logprobs is not enabled for models/{MODEL}"),
    }

    def _build_usage(self, body, completion_tokens):
        usage = super()._build_usage(body, completion_tokens)
        return usage | {"total_tokens": usage["total_tokens"] + self.HIDDEN_TOKENS}


class Ollama(Provider):
    listed_models: ClassVar = {"data": [{"id": f"{MODEL}:latest"}, {"id": "other:8b"}]}

    def check_request(self, body):
        body.pop("n", None)


class Together(ContextCheckingProvider):
    listed_models: ClassVar = [{"id": MODEL, "context_length": CONTEXT_LENGTH}, {"id": "other"}]
    context_error = (
        "Input validation error: `inputs` tokens + `max_new_tokens` must be <= {context}. "
        "Given: {prompt} `inputs` tokens and {output} `max_new_tokens`"
    )


class OpenRouter(ContextCheckingProvider):
    """The provider to which it routes has a shorter context than the list states."""

    path = "/api/v1"
    listed_models: ClassVar = {"data": [{"id": MODEL, "context_length": 131_072}, {"id": "other"}]}
    context_error = (
        "This endpoint's maximum context length is {context} tokens. "
        "However, you requested about {total} tokens ({prompt} of text input, {output} in the output)."
    )

    def check_request(self, body):
        if "forbidden topic" in json.dumps(body["messages"]):
            return create_error_response(403, f"{MODEL} requires moderation on OpenAI. Your input was flagged.")
        return super().check_request(body)


class OldVllm(ContextCheckingProvider):
    context_error = (
        "This model's maximum context length is {context} tokens. "
        "However, you requested {total} tokens ({prompt} in the messages, {output} in the completion)."
    )


class Sglang(ContextCheckingProvider):
    """It accepts any model name, and selects an adapter by the suffix `:NAME`."""

    listed_models: ClassVar = {"data": [{"id": MODEL, "owned_by": "sglang", "max_model_len": CONTEXT_LENGTH}]}
    context_error = (
        "Requested token count exceeds the model's maximum context length. This model's maximum context length is "
        "{context} tokens on this server. You requested a total of {total} tokens: {prompt} tokens from the input "
        "messages and {output} tokens for the completion."
    )

    def check_request(self, body):
        adapter_name = body["model"].partition(":")[2]
        if adapter_name and adapter_name not in self.adapters:
            return create_error_response(400, f"Got LoRA adapter that has never been loaded: {adapter_name}")
        return super().check_request(body)

    def _has_model(self, name):
        return True

    def _add_routes(self, router):
        super()._add_routes(router)
        router.add_post("/load_lora_adapter", self._load_adapter)
        router.add_post("/unload_lora_adapter", self._unload_adapter)


class DeepSeek(Provider):
    """It fails to finish its first completion and every fifth one after it."""

    rejected_fields: ClassVar = {"n": (400, "Invalid n value (currently only n = 1 is supported)")}

    def check_request(self, body):
        if body["max_tokens"] > 8192:
            return create_error_response(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]")
        return super().check_request(body)

    def _build_choice(self, body, index, fault):
        choice = super()._build_choice(body, index, fault)
        return choice if self.sample_count % 5 else choice | {"finish_reason": "insufficient_system_resource"}


PROVIDERS = (OpenAi, Azure, AzureV1, Anthropic, Gemini, Ollama, Together, OpenRouter, OldVllm, Sglang, DeepSeek)
