"""The JSON bodies of the feed's HTTP requests, and their limits."""

import json
from http import HTTPStatus
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from ...schemas.problem import NonNegativeInt, Problem
from ...schemas.protocols import Message
from ...schemas.text import sanitize_text

MAX_BODY_BYTES = 64 << 20
MAX_BATCH_SIZE = 16_384  # problems in a sample, or rollouts in a report
MAX_COMPLETION_CHARS = 2_000_000

Identifier = Annotated[str, Meta(min_length=1, max_length=256)]


class RequestError(Exception):
    """A request that is answered with `status`, and changes nothing."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class SampleRequest(Struct, frozen=True):
    count: Annotated[int, Meta(ge=1, le=MAX_BATCH_SIZE)]


class ServedProblem(Struct, frozen=True):
    id: str
    prompt: tuple[Message, ...]
    answer: str
    agent: str
    task: str | None
    complexity: int | None

    @classmethod
    def from_problem(cls, problem: Problem, prompt: tuple[Message, ...]) -> ServedProblem:
        return cls(problem.id, prompt, problem.answer, problem.agent, problem.task, problem.complexity)


class Rollout(Struct, frozen=True):
    id: Identifier  # of the problem
    completion: str
    truncated: bool = False
    tokens: Annotated[int, Meta(ge=0, le=2**31)] | None = None


class RolloutReport(Struct, frozen=True):
    request_id: Identifier
    step: NonNegativeInt
    rollouts: list[Rollout]


def decode_body[T](body: bytes, body_type: type[T]) -> T:
    """Return `body` as a `body_type`, or raise `RequestError` with the location of the invalid value."""
    try:
        try:
            return msgspec.json.decode(body, type=body_type)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:  # msgspec also rejects a lone surrogate, which a tokenizer can produce
            return msgspec.convert(json.loads(body, object_hook=_sanitize_values), body_type)
    except (ValueError, RecursionError) as error:
        raise RequestError(HTTPStatus.BAD_REQUEST, f"the body is not a valid request: {error}") from error


def check_report_size(report: RolloutReport) -> None:
    if len(report.rollouts) > MAX_BATCH_SIZE:
        message = f"the request has {len(report.rollouts):,} rollouts, and the limit is {MAX_BATCH_SIZE:,}; split it"
        raise RequestError(HTTPStatus.CONTENT_TOO_LARGE, message)
    for index, rollout in enumerate(report.rollouts):
        if (length := len(rollout.completion)) > MAX_COMPLETION_CHARS:
            message = (
                f"rollouts[{index}].completion has {length:,} characters, and the limit is {MAX_COMPLETION_CHARS:,}"
            )
            raise RequestError(HTTPStatus.CONTENT_TOO_LARGE, message)


def _sanitize_values(fields: dict[str, object]) -> dict[str, object]:
    return {name: sanitize_text(value) if isinstance(value, str) else value for name, value in fields.items()}
