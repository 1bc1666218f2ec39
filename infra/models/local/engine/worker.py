"""The entry point of a model worker. It reads requests from standard input and writes results to standard output."""

import gc
import os
import sys
import threading
from queue import SimpleQueue

import msgspec

from .....schemas.errors import UserError
from ..messages import CancelRequest, Heartbeat, LoadFailed, RequestCompleted, SubmitRequest, WorkerConfig, WorkerReady

_MAX_ERROR_CHARS = 400


def main() -> None:
    config = msgspec.json.decode(sys.argv[1], type=WorkerConfig)
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # redirect the output of libraries to standard error, so that it is not parsed as a message
    input_queue: SimpleQueue[SubmitRequest | CancelRequest] = SimpleQueue()
    threading.Thread(target=_read_messages, args=(input_queue,), daemon=True).start()

    def send_message(message: WorkerReady | LoadFailed | Heartbeat | RequestCompleted) -> None:
        try:
            output.write(msgspec.json.encode(message) + b"\n")
            output.flush()
        except BrokenPipeError:
            os._exit(0)

    gc.disable()  # loading allocates millions of objects and almost no garbage
    try:
        _check_model_exists(config.model)
        from .loading import load_scheduler  # importing torch is slow, so an invalid name is reported first

        scheduler, ready_message = load_scheduler(config)
    except Exception as error:  # each library has its own exception types for an invalid name or a corrupt file
        send_message(LoadFailed(" ".join(str(error).split())[:_MAX_ERROR_CHARS] or type(error).__name__))
        os._exit(1)
    gc.freeze()
    gc.enable()
    send_message(ready_message)
    while True:
        while scheduler.is_idle or not input_queue.empty():
            message = input_queue.get()
            if isinstance(message, SubmitRequest):
                scheduler.submit_request(message.id, message.request)
            else:
                scheduler.cancel_request(message.id)
        for message in scheduler.run_step() or [Heartbeat()]:
            send_message(message)


def _check_model_exists(name: str) -> None:
    """Raise `UserError` unless `name` is a directory, a cached model or a model on the hub."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    if os.path.isdir(name):
        return
    try:
        if not isinstance(try_to_load_from_cache(name, "config.json"), str):
            hf_hub_download(name, "config.json")
    except (OSError, ValueError, EntryNotFoundError) as error:
        raise UserError(
            f"it is not a directory, and the download from the Hugging Face hub failed ({type(error).__name__}). "
            "Check the name and the network; a gated model needs HF_TOKEN, and a server's URL starts with http://"
        ) from None


def _read_messages(input_queue: SimpleQueue[SubmitRequest | CancelRequest]) -> None:
    """Queue the messages on standard input, and exit the process when it closes."""
    try:
        for line in sys.stdin.buffer:
            input_queue.put(msgspec.json.decode(line, type=SubmitRequest | CancelRequest))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
