"""A simulated OpenAI-compatible server on loopback, with fault injection, for tests and benchmarks.

with SimulatedServer(lambda messages, seed, index: "The answer is 4.") as server:
    settings = RoleSettings(model=server.url)
"""

import asyncio
import contextlib
import socket
import threading
from collections import deque
from collections.abc import Callable
from itertools import zip_longest
from typing import Self

from aiohttp import web
from aiohttp.typedefs import Handler

from . import encoding
from .encoding import JsonObject

# "stall" sends half of a streamed response and then nothing.
FAULTS = ("hang", "stall", "reset", "429", "500", "503", "null", "truncated", "malformed")
_WRITE_BYTES = 256 << 10

type ResponseFunction = Callable[[list[dict[str, str]], int, int], str | JsonObject]


class SimulatedServer:
    """A context manager that runs the server in a background thread.

    `respond(messages, seed, index)` returns the text of choice number `index`, or the whole choice as a dict.
    `latency()` returns the number of seconds for which a request occupies one of the server's `slots`.
    `intercept(body)` can return one of `FAULTS` or a response to override the normal one.
    A word counts as a token, and a text is truncated at the request's `max_tokens`.
    """

    def __init__(
        self,
        respond: ResponseFunction | None = None,
        *,
        latency: Callable[[], float] | None = None,
        slots: int | None = None,
        model: str = "simulated",
        key: str | None = None,
        lora: bool = True,
        port: int = 0,
    ) -> None:
        self.respond: ResponseFunction = respond or (lambda messages, seed, index: f"reply {seed} {index}")
        self.latency = latency
        self.intercept: Callable[[JsonObject], str | web.Response | None] | None = None
        self.model_names = [model]
        self.context_length: int | None = None
        self.owner = "simulated"  # `owned_by` in the model list; "vllm" makes the client send `stream_interval`
        self.token_latency_s = 0.0  # per token of the longest choice, after `latency()`
        self.key = key
        self.retry_after: float | str | None = None
        self.adapters: dict[str, str] = {}  # maps each loaded adapter's name to its path
        self.request_count = 0  # chat requests received, including failed ones
        self.sample_count = 0  # choices returned
        self.token_count = 0  # in those choices
        self.in_flight = 0
        self.peak_in_flight = 0
        self.request_bodies: deque[JsonObject] = deque(maxlen=1000)
        self.authorization_headers: set[str | None] = set()
        self.port = port
        self._supports_lora = lora
        self._slots = asyncio.Semaphore(slots) if slots else contextlib.nullcontext()
        self._queued_faults: deque[str] = deque()
        self._persistent_fault: str | None = None
        self._runner: web.AppRunner | None = None

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/v1"

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.start_listening()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_listening()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def inject_fault(self, fault: str, times: int | None = None) -> None:
        """Apply `fault` to the next `times` chat requests, or by default to all of them until `clear_faults`."""
        assert fault in FAULTS
        if times is None:
            self._persistent_fault = fault
        else:
            self._queued_faults.extend([fault] * times)

    def clear_faults(self) -> None:
        self._persistent_fault = None
        self._queued_faults.clear()

    def stop_listening(self) -> None:
        """Close every connection and refuse new ones. Loaded adapters are lost, as in a restart."""
        if self._runner:
            asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
            self._runner = None
            self.adapters.clear()

    def start_listening(self) -> None:
        asyncio.run_coroutine_threadsafe(self._start_application(), self._loop).result()

    async def _start_application(self) -> None:
        app = web.Application(middlewares=[self._check_api_key], client_max_size=64 << 20)
        self._add_routes(app.router)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        await web.SockSite(self._runner, listener, backlog=2048).start()

    def _add_routes(self, router: web.UrlDispatcher) -> None:
        router.add_get("/health", self._report_health)
        router.add_get("/v1/models", self._list_models)
        router.add_post("/v1/chat/completions", self._handle_chat_request)
        if self._supports_lora:
            router.add_post("/v1/load_lora_adapter", self._load_adapter)
            router.add_post("/v1/unload_lora_adapter", self._unload_adapter)

    def _has_model(self, name: str) -> bool:
        return name in self.model_names or name in self.adapters

    @web.middleware
    async def _check_api_key(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        authorization = request.headers.get("Authorization")
        self.authorization_headers.add(authorization)
        if self.key and authorization != f"Bearer {self.key}" and request.path != "/health":
            return create_error_response(401, f"Incorrect API key: {authorization}")
        return await handler(request)

    async def _report_health(self, request: web.Request) -> web.Response:
        return web.Response()

    async def _list_models(self, request: web.Request) -> web.Response:
        base_models = [
            {"id": name, "max_model_len": self.context_length, "owned_by": self.owner} for name in self.model_names
        ]
        adapters = [{"id": name, "parent": self.model_names[0]} for name in self.adapters]
        return web.json_response({"object": "list", "data": base_models + adapters})

    async def _load_adapter(self, request: web.Request) -> web.Response:
        body = await request.json()
        if body["lora_name"] in self.adapters:
            return create_error_response(400, f"The lora adapter '{body['lora_name']}' has already been loaded.")
        self.adapters[body["lora_name"]] = body["lora_path"]
        return web.Response(text="Success")

    async def _unload_adapter(self, request: web.Request) -> web.Response:
        adapter_path = self.adapters.pop((await request.json())["lora_name"], None)
        return web.Response(text="Success") if adapter_path else create_error_response(404, "No such adapter")

    async def _handle_chat_request(self, request: web.Request) -> web.StreamResponse:
        body = await request.json()
        self.request_count += 1
        self.request_bodies.append(body)
        if not self._has_model(body["model"]):
            return create_error_response(404, f"The model `{body['model']}` does not exist.")
        fault = self._queued_faults.popleft() if self._queued_faults else self._persistent_fault
        fault = fault or (self.intercept(body) if self.intercept else None)
        if isinstance(fault, web.Response):
            return fault
        if fault in ("429", "500", "503"):
            headers = {} if self.retry_after is None else {"Retry-After": str(self.retry_after)}
            return create_error_response(int(fault), "simulated fault", headers)
        self.in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        try:
            if fault == "hang" or (fault == "stall" and not body.get("stream")):
                await asyncio.Event().wait()
            async with self._slots:
                if self.latency:
                    await asyncio.sleep(self.latency())
                if self.token_latency_s:
                    return await self._send_completion(request, body, fault)
        finally:
            self.in_flight -= 1
        return await self._send_completion(request, body, fault)

    async def _send_completion(self, request: web.Request, body: JsonObject, fault: str | None) -> web.StreamResponse:
        if fault == "reset" and request.transport:
            request.transport.abort()
            return web.Response()
        choices = [self._build_choice(body, index, fault) for index in range(body.get("n", 1))]
        token_counts = [sum(map(encoding.count_tokens, _list_texts(choice))) for choice in choices]
        self.sample_count += len(choices)
        self.token_count += sum(token_counts)
        usage = self._build_usage(body, sum(token_counts))
        if body.get("stream"):
            return await self._stream_choices(request, body, choices, usage, fault)
        if self.token_latency_s:
            await asyncio.sleep(self.token_latency_s * max(token_counts))
        parts = encoding.encode_response(choices, token_counts, usage, bool(body.get("logprobs")))
        if sum(map(len, parts)) > _WRITE_BYTES and fault != "malformed":
            return await _send_large_body(request, parts)
        data = b"".join(parts)
        return web.Response(
            body=data[: len(data) // 2] if fault == "malformed" else data, content_type="application/json"
        )

    async def _stream_choices(
        self, request: web.Request, body: JsonObject, choices: list[JsonObject], usage: JsonObject, fault: str | None
    ) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        interval, logprobs = body.get("stream_interval", 1), bool(body.get("logprobs"))
        streams = (encoding.encode_choice_events(*item, interval, logprobs) for item in enumerate(choices))
        steps = map(b"".join, zip_longest(*streams, fillvalue=b""))
        if is_incomplete := fault in ("stall", "malformed"):
            steps = list(steps)
            del steps[len(steps) // 2 :]
        buffer = bytearray()
        with contextlib.suppress(ConnectionError):
            for step in steps:
                buffer += step
                if self.token_latency_s or len(buffer) > _WRITE_BYTES:
                    await response.write(buffer.take_bytes())
                    await asyncio.sleep(self.token_latency_s * interval)
            if not is_incomplete:
                buffer += encoding.encode_final_events(usage if body.get("stream_options") else None)
            await response.write(buffer.take_bytes())
        if fault == "stall":
            await asyncio.Event().wait()
        return response

    def _build_usage(self, body: JsonObject, completion_tokens: int) -> JsonObject:
        prompt_tokens = sum(encoding.count_tokens(message["content"]) for message in body["messages"])
        total_tokens = prompt_tokens + completion_tokens
        return {"prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens, "total_tokens": total_tokens}

    def _build_choice(self, body: JsonObject, index: int, fault: str | None) -> JsonObject:
        text = self.respond(body["messages"], body.get("seed", 0), index)
        if isinstance(text, dict):
            return text
        max_tokens = body.get("max_tokens") or body.get("max_completion_tokens") or len(text)
        content = text[: len(text) // 2] if fault == "truncated" else encoding.truncate_text(text, max_tokens)
        return {
            "index": index,
            "message": {"role": "assistant", "content": None if fault == "null" else content},
            "finish_reason": "length" if len(content) < len(text) else "stop",
        }


def create_error_response(status: int, message: str, headers: dict[str, str] | None = None) -> web.Response:
    return web.json_response({"error": {"message": message, "code": status}}, status=status, headers=headers)


async def _send_large_body(request: web.Request, parts: list[bytes | memoryview]) -> web.StreamResponse:
    """Write `parts` as fast as the client reads them, so that no whole body is buffered."""
    response = web.StreamResponse(headers={"Content-Type": "application/json"})
    response.content_length = sum(map(len, parts))
    with contextlib.suppress(ConnectionError):
        await response.prepare(request)
        for part in parts:
            await response.write(part)
    return response


def _list_texts(choice: JsonObject) -> list[object]:
    return [choice["message"].get(field) for field in ("reasoning", "reasoning_content", "content")]
