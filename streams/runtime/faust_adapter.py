"""The only module that imports Faust. It configures Faust never to acknowledge, drop or wait for an event by itself."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import faust
import uvloop
from faust.app.base import BootStrategy
from faust.transport.drivers import aiokafka
from faust.types import TP, Message
from faust.types.auth import CredentialsT

from ...infra.kafka.cluster import Cluster
from ...schemas.topics import Topic
from ..stage_spec import StageSpec
from .worker_id import WORKER_ID

SESSION_TIMEOUT_S = 8  # how long a killed worker keeps its partitions
_STOP_TIMEOUT_S = 10
_MAX_BUFFERED_BYTES = 8 << 20  # fetched for one stage, and not yet started
_MAX_BUFFERED_RECORDS = 2048
_FULL_BUFFER_POLL_INTERVAL_S = 0.05
_DISABLED_TIMEOUT_S = 86_400  # Faust cannot turn a timeout off


class Partition(NamedTuple):
    topic: Topic
    number: int


class Record(NamedTuple):
    """One delivery of a Kafka record."""

    partition: Partition
    offset: int
    payload: bytes
    timestamp_ms: int
    generation: int | None  # of the consumer group when the record was fetched
    acknowledge: Callable[[], object]  # allows Faust to commit the offset


class StageConsumer:
    """Consumes the input topics of one stage.

    Each stage needs its own Faust application, since an application has one consumer group and one fetch loop.
    """

    def __init__(
        self,
        stage: StageSpec,
        cluster: Cluster,
        data_directory: Path,
        *,
        on_record: Callable[[Record], Awaitable[None]],
        on_revoked: Callable[[], None],
        on_assigned: Callable[[set[Partition], int], None],
    ) -> None:
        """Register the callbacks. `on_assigned` receives the partitions and the consumer group's generation."""
        self._on_record = on_record
        self._on_revoked = on_revoked
        self._on_assigned = on_assigned
        self._topics = {cluster.get_topic_name(topic): topic for topic in stage.input_topics}
        self._start_task: asyncio.Task[None] | None = None

        async def consume_stream(_: object) -> None:  # Faust requires an agent to be a function
            await self._consume_messages()

        self._app = app = _create_app(stage.name, cluster, data_directory)
        app.transport.Consumer = _DirectDeliveryConsumer  # pyright: ignore[reportAttributeAccessIssue]
        app.agent(app.topic(*self._topics), name=stage.name)(consume_stream)
        app.on_partitions_revoked.connect(self._handle_revoked)
        app.on_partitions_assigned.connect(self._handle_assigned)  # pyright: ignore[reportArgumentType]

    @property
    def is_rebalancing(self) -> bool:
        return self._app.rebalancing

    @property
    def error(self) -> BaseException | None:
        """The exception with which Faust crashed or failed to start, if any."""
        task = self._start_task
        start_error = task.exception() if task and task.done() and not task.cancelled() else None
        return self._app.crash_reason or start_error

    def start_consuming(self) -> None:
        self._start_task = asyncio.create_task(self._app.start())

    async def stop_consuming(self) -> None:
        """Commit the acknowledged offsets, and leave the consumer group."""
        await asyncio.wait([asyncio.create_task(self._app.stop())], timeout=_STOP_TIMEOUT_S)
        if self._start_task:
            self._start_task.cancel()

    async def _consume_messages(self) -> None:
        consumer = cast(_DirectDeliveryConsumer, self._app.consumer)
        while True:
            message = await consumer.pop_message()
            record = Record(
                partition=self._to_partition(message.tp),
                offset=message.offset,
                payload=message.value or b"",
                timestamp_ms=int(message.timestamp * 1000),
                generation=message.generation_id,
                acknowledge=partial(consumer.ack, message),
            )
            message.value = None  # `message` is kept until all earlier records are acknowledged
            await self._on_record(record)

    async def _handle_revoked(self, *_: object, **__: object) -> None:
        self._on_revoked()

    async def _handle_assigned(self, app: faust.App, assigned_partitions: set[TP], **_: object) -> None:
        self._on_assigned(set(map(self._to_partition, assigned_partitions)), app.consumer_generation_id)

    def _to_partition(self, topic_partition: TP) -> Partition:
        return Partition(self._topics[topic_partition.topic], topic_partition.partition)


class _ConsumerOnlyBootStrategy(BootStrategy):
    enable_kafka_producer = False


class _SharedThreadWorker:
    """Replaces the thread of one consumer with a task on the thread that all consumers share."""

    def __init__(self, service: Any) -> None:
        self._service = service

    def start(self) -> None:
        result = asyncio.run_coroutine_threadsafe(self._service._serve(), self._service.thread_loop)
        result.add_done_callback(lambda _: self._service.set_shutdown())

    def stop(self) -> None:
        """Return at once: Faust calls this after the task has signalled its shutdown."""


class _SharedConsumerThread(aiokafka.AIOKafkaConsumerThread):
    logger = logging.getLogger("faust.transport")
    Worker = _SharedThreadWorker  # pyright: ignore[reportAssignmentType]

    async def _gather_remaining_tasks(self) -> None:
        """Cancel nothing, since the other tasks on the loop belong to other consumers."""

    def on_crash(self, msg: str, *fmt: Any, **kwargs: Any) -> None:
        """Log the crash instead of printing its traceback. `StageRunner` reports the error when it restarts."""
        self.logger.warning(msg.format(*fmt), exc_info=True)


@cache
def _start_consumer_loop() -> asyncio.AbstractEventLoop:
    """Return the loop of the consumers' thread, which sends heartbeats even while a stage blocks the main loop.

    Faust starts one thread for each consumer, and their contention for the GIL slows the main loop.
    """
    loop = uvloop.new_event_loop()
    threading.Thread(target=loop.run_forever, name="kafka-consumers", daemon=True).start()
    return loop


class _DirectDeliveryConsumer(aiokafka.Consumer):
    """Buffers the fetched messages itself. Faust's channels and streams would triple the CPU time of each."""

    logger = logging.getLogger("faust.transport")

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.callback = self._buffer_message
        self._buffer: deque[Message] = deque()
        self._buffered_bytes = 0
        self._message_buffered = asyncio.Event()

    async def pop_message(self) -> Message:
        while not self._buffer:
            self._message_buffered.clear()
            await self._message_buffered.wait()
        message = self._buffer.popleft()
        self._buffered_bytes -= len(message.value or b"")
        return message

    def stop_flow(self) -> None:
        """Discard the buffer at a rebalance, after which Faust fetches from the committed offsets."""
        super().stop_flow()
        self._buffer.clear()
        self._buffered_bytes = 0

    async def wait_first(self, *awaitables: Any, timeout: Any = None) -> Any:
        """Await a delivery directly, since it cannot block. Faust would race it against a rebalance, in four tasks."""
        if len(awaitables) == 1:  # from `wait`
            return await super().wait_first(*awaitables, timeout=timeout)
        delivery, rebalance = awaitables
        rebalance.close()
        return await delivery

    async def verify_all_partitions_active(self) -> None:
        """Skip Faust's stall warnings. `StageRunner` detects a stall, and restarts the consumer."""

    def _new_consumer_thread(self) -> aiokafka.AIOKafkaConsumerThread:
        return _SharedConsumerThread(self, loop=self.loop, beacon=self.beacon, thread_loop=_start_consumer_loop())

    async def _buffer_message(self, message: Message) -> None:
        self._buffer.append(message)
        self._buffered_bytes += len(message.value or b"")
        self._message_buffered.set()

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> Any:
        if self._buffered_bytes >= _MAX_BUFFERED_BYTES or len(self._buffer) >= _MAX_BUFFERED_RECORDS:
            await asyncio.sleep(_FULL_BUFFER_POLL_INTERVAL_S)
            return {}
        return await super()._getmany(active_partitions, timeout)


class _App(faust.App):
    BootStrategy = _ConsumerOnlyBootStrategy
    logger = logging.getLogger("faust.app")


def _create_app(stage_name: str, cluster: Cluster, data_directory: Path) -> faust.App:
    return _App(
        cluster.get_group_id(stage_name),
        broker=[f"kafka://{host}" for host in cluster.hosts],
        broker_credentials=_create_credentials(cluster),
        broker_client_id=WORKER_ID,
        datadir=data_directory,
        stream_wait_empty=False,  # otherwise one hung event blocks shutdown and every rebalance
        stream_recovery_delay=0,
        broker_max_poll_records=256,
        broker_max_poll_interval=_DISABLED_TIMEOUT_S,  # a stage stops polling while it waits for its model
        broker_commit_interval=0.5,
        broker_session_timeout=SESSION_TIMEOUT_S,
        broker_heartbeat_interval=1,
        broker_rebalance_timeout=20,
        broker_request_timeout=30,
        topic_disable_leader=True,
        topic_allow_declare=False,
        web_enabled=False,
    )


def _create_credentials(cluster: Cluster) -> CredentialsT | None:
    options = cluster.security_options
    if token_provider := options.get("sasl_oauth_token_provider"):
        return faust.OAuthCredentials(oauth_cb=token_provider, ssl_context=options.get("ssl_context"))
    if "sasl_mechanism" in options:
        return faust.SASLCredentials(
            username=options["sasl_plain_username"],
            password=options["sasl_plain_password"],
            mechanism=options["sasl_mechanism"],
            ssl_context=options.get("ssl_context"),
        )
    return faust.SSLCredentials(options["ssl_context"]) if "ssl_context" in options else None
