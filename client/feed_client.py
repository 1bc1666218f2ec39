"""A blocking client for the feed. It holds no connection, so threads and forked processes can share it."""

import http.client
import logging
import random
import ssl
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..schemas.errors import ServiceUnavailableError, UserError
from ..schemas.reasoning import THINK_END_TAG, THINK_START_TAG
from ..schemas.text import sanitize_text
from .feed_address import FeedAddress, FeedStoppedError, PathLike

log = logging.getLogger(__name__)

MAX_REQUEST_ROLLOUTS = 1024
MAX_REQUEST_BYTES = 8 * 2**20  # exceeded only by a single larger rollout

_RETRYABLE_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
_CONNECT_TIMEOUT_S = 10
_MIN_BACKOFF_S = 0.1
_MAX_BACKOFF_S = 10
_MAX_ERROR_CHARS = 400

Reply = TypeVar("Reply")


class FeedProblem(Struct, frozen=True):
    id: str
    prompt: list[dict[str, str]]  # chat messages
    answer: str | None = None
    agent: str | None = None
    task: str | None = None
    complexity: int | None = None


class Rollout(Struct, frozen=True, omit_defaults=True):
    id: str  # of the problem
    completion: str
    truncated: bool = False
    tokens: int | None = None  # the completion's token count


class FeedRequestError(UserError):
    """The feed rejected a request with the HTTP `status`, so a retry would fail too."""

    status: int = 0


class _SampleReply(Struct):
    problems: list[FeedProblem]


class _RolloutsReply(Struct):
    rewards: list[float | None]


class FeedClient:
    """Samples problems from a feed, and reports rollouts to it. `FeedAddress` resolves the URL and the token.

    An attempt waits `timeout_s` for its reply. Connection failures, timeouts and temporary HTTP errors are retried
    for `retry_timeout_s`, after which a method raises `ServiceUnavailableError`.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        token_file: PathLike | None = None,
        home: PathLike | None = None,
        timeout_s: float = 300,
        retry_timeout_s: float = 1200,  # with one more attempt, below the 1,800 s timeout of other ranks
    ) -> None:
        self._address = FeedAddress(url, token, token_file, home)
        self._timeout_s = timeout_s
        self._retry_timeout_s = retry_timeout_s

    def check_address(self) -> None:
        """Raise `UserError` if the URL or the token is missing. Call this before a slow start-up."""
        self._address.read_url()
        self._address.read_token()

    def sample_problems(self, count: int) -> list[FeedProblem]:
        """Wait for `count` problems, and return them."""
        problems = self._post_with_retries("/v1/sample", {"count": count}, _SampleReply).problems
        if len(problems) != count:
            raise ServiceUnavailableError(f"the feed returned {len(problems)} problems, but `count` is {count}")
        return problems

    def report_rollouts(
        self, rollouts: Sequence[Rollout], step: int, *, request_id: str | None = None
    ) -> list[float | None]:
        """Store `rollouts` of the policy at `step`, and return their rewards in order. None is "could not check".

        Retries keep the `request_id` (default: a random one), so they store nothing twice. A large batch is split
        into several requests, whose ids derive from `request_id`.
        """
        request_id, rewards = request_id or uuid.uuid4().hex, []
        for index, batch in enumerate(_split_rollouts(rollouts)):
            body = {"request_id": f"{request_id}.{index}" if index else request_id, "step": step, "rollouts": batch}
            batch_rewards = self._post_with_retries("/v1/rollouts", body, _RolloutsReply).rewards
            if len(batch_rewards) != len(batch):
                raise ServiceUnavailableError(
                    f"the feed returned {len(batch_rewards)} rewards for {len(batch)} rollouts"
                )
            rewards += batch_rewards
        return rewards

    def _post_with_retries(self, path: str, body: dict[str, Any], reply_type: type[Reply]) -> Reply:
        payload, backoff_s = msgspec.json.encode(body), _MIN_BACKOFF_S
        deadline = time.monotonic() + self._retry_timeout_s
        while True:
            url, token, retry_after = path, "", ""
            try:
                url, token = self._address.read_url() + path, self._address.read_token()
                response, content = self._post_once(url, payload, token)
            except FeedStoppedError as error:  # a client that was created during a restart has no earlier URL
                cause = str(error)
            except ssl.SSLCertVerificationError as error:
                raise UserError(f"the TLS certificate of {url} is not trusted: {error}") from None
            except (OSError, http.client.HTTPException) as error:
                cause = f"{type(error).__name__}: {error}".replace(token, "***")
            else:
                if response.status == 200:
                    return _decode_reply(url, content, reply_type)
                message = content.decode(errors="replace").replace(token, "***")[:_MAX_ERROR_CHARS]
                cause, retry_after = f"HTTP {response.status}: {message}", response.getheader("Retry-After", "")
                if response.status not in _RETRYABLE_STATUSES:
                    rejection = FeedRequestError(f"{url} rejected the request with {cause}")
                    rejection.status = response.status
                    raise rejection
            remaining_s = deadline - time.monotonic()
            if remaining_s <= 0:
                raise ServiceUnavailableError(
                    f"{url} still fails after `retry_timeout_s` ({self._retry_timeout_s:g} s): {cause}"
                )
            # The jitter keeps the ranks from reconnecting together. SystemRandom leaves the trainer's seeds alone.
            delay_s = backoff_s * random.SystemRandom().uniform(0.5, 1)
            delay_s = min(max(delay_s, int(retry_after) if retry_after.isdecimal() else 0), remaining_s)
            log.warning("%s failed (%s); retrying in %.1f s", url, cause, delay_s)
            time.sleep(delay_s)
            backoff_s = min(2 * backoff_s, _MAX_BACKOFF_S)

    def _post_once(self, url: str, payload: bytes, token: str) -> tuple[http.client.HTTPResponse, bytes]:
        """Send one request. Unlike urllib, http.client never passes the token to a proxy or a redirect's target."""
        parts = urlsplit(url)
        connection_type = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        with closing(connection_type(parts.netloc, timeout=_CONNECT_TIMEOUT_S)) as connection:
            connection.connect()
            connection.sock.settimeout(self._timeout_s)
            connection.request("POST", parts.path, payload, headers)
            response = connection.getresponse()
            return response, response.read()


def _decode_reply(url: str, content: bytes, reply_type: type[Reply]) -> Reply:
    try:
        return msgspec.json.decode(content, type=reply_type)
    except msgspec.DecodeError as error:
        raise UserError(f"the reply of {url} is not a feed's: {error}") from None


def _split_rollouts(rollouts: Sequence[Rollout]) -> Iterator[list[msgspec.Raw]]:
    """Encode `rollouts`, and yield them in batches within `MAX_REQUEST_ROLLOUTS` and `MAX_REQUEST_BYTES`."""
    batch, byte_count = [], 0
    for rollout in rollouts:
        # msgspec cannot encode a lone surrogate, which a tokenizer can produce.
        encoded_rollout = msgspec.json.encode(replace(rollout, completion=sanitize_text(rollout.completion)))
        if batch and (len(batch) == MAX_REQUEST_ROLLOUTS or byte_count + len(encoded_rollout) > MAX_REQUEST_BYTES):
            yield batch
            batch, byte_count = [], 0
        batch.append(msgspec.Raw(encoded_rollout))
        byte_count += len(encoded_rollout)
    if batch:
        yield batch


def join_reasoning(reasoning: str | None, text: str) -> str:
    """Return the completion of a reply whose `reasoning` a trainer has separated from its `text`."""
    return f"{THINK_START_TAG}\n{reasoning}\n{THINK_END_TAG}\n\n{text}" if reasoning else text
