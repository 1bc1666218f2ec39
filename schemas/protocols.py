"""The protocols through which processors call models and the sandbox."""

from enum import StrEnum
from typing import Any, Literal, Protocol

from msgspec import Struct


class Message(Struct, frozen=True):
    role: Literal["system", "user", "assistant"]
    content: str


class CompletionRequest(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A chat completion request. A sampling field that is None takes its value from the role's settings."""

    messages: tuple[Message, ...]
    seed: int  # from `derive_random_seed`; a replayed request has the same seed, so it hits the completion cache
    n: int = 1
    json_schema: dict[str, Any] | None = None  # a server may ignore it, so validate the completion
    temperature: float | None = None
    max_tokens: int | None = None
    thinking_budget: int | None = None
    logprobs: bool = False


class FinishReason(StrEnum):
    STOP = "stop"  # the model ended the completion itself; the text may be empty
    LENGTH = "length"  # the completion reached `max_tokens`
    FAILED = "failed"  # nothing to grade: the prompt was too long, or the request was filtered or aborted


class Completion(Struct, frozen=True, kw_only=True, omit_defaults=True):
    text: str  # sanitized; excludes the reasoning if the server returns that separately
    finish: FinishReason = FinishReason.STOP
    reasoning: str = ""
    prompt_tokens: int = 0  # set only on the first completion of a request
    completion_tokens: int = 0  # reasoning included
    logprob: float | None = None  # mean per token; None unless requested and returned by the server


class Model(Protocol):
    @property
    def name(self) -> str:
        """The model name that rows store in `source` or `checkpoint`."""
        ...

    async def complete(self, request: CompletionRequest) -> list[Completion]:
        """Return `request.n` completions. Retry failures for `patience_s`, then raise `ServiceUnavailableError`."""
        ...


class ExitStatus(StrEnum):
    OK = "ok"
    ERROR = "error"  # the program raised
    LIMIT = "limit"  # the program exceeded its time, memory or output limit
    FAULT = "fault"  # the sandbox cannot run the program (it imports numpy, say), which may still be correct


class ExecutionResult(Struct, frozen=True, kw_only=True):
    status: ExitStatus
    stdout: str = ""
    error: str = ""
    # Bytecode locations in the tests where a method that the program defined, such as `__eq__`, decided a check.
    delegated_sites: frozenset[str] = frozenset()


class Suite(Struct, frozen=True):
    """Test source code, and the names that it imports from the program under test."""

    tests: str
    prelude: str = ""  # trusted source that runs before the tests, and whose names replace the program's
    program_names: tuple[str, ...] = ()  # names to take from the program even if the tests' code never mentions them
    shadowed_builtins: tuple[str, ...] = ()  # the only built-in names that refer to the program's definitions


class Sandbox(Protocol):
    async def run_program(self, source: str, timeout_s: float | None = None) -> ExecutionResult:
        """Run a Python program with no files, network or environment. Report its errors in the result."""
        ...

    async def run_suite(self, program: str, suite: Suite, timeout_s: float | None = None) -> ExecutionResult:
        """Run `suite` in an instance isolated from `program`. The status is `OK` only if every test passed."""
        ...
