"""An OpenAI-compatible server on loopback that exchanges requests and replies as files, for a model with no API.

Each request is written to DIRECTORY/KIND/NAME.request.txt, where KIND is write, solve, judge or rank. The response is
sent when NAME.reply.txt appears beside it. NAME is a hash of the request, so replies survive a restart of the server or
the client. NAME ends in the sample index: answer each index of `solve` in a separate context, to keep them independent.
"""

import argparse
import asyncio
import time
from pathlib import Path

from aiohttp import web

from funicular.infra.simulation.teacher import get_prompt_kind
from funicular.schemas.text import compute_hash

REQUEST_KINDS = ("write", "solve", "judge", "rank")
KINDS_BY_PROMPT = {
    "task": "write",
    **dict.fromkeys(("brute_force", "efficient"), "solve"),
    **dict.fromkeys(("solvable", "answer", "reasoning", "review"), "judge"),
}
POLL_INTERVAL_S = 0.5
CHARS_PER_TOKEN = 4  # reply files have no token counts, so usage is estimated


def get_reply_path(request_path):
    return request_path.with_name(request_path.name.replace(".request.", ".reply."))


async def relay_request(directory, body, sample_index):
    """Write the request file for one sample, wait for its reply file, and return the reply."""
    messages = body["messages"]
    text = "\n\n".join(f"=== {message['role']} ===\n{message['content']}" for message in messages) + "\n"
    kind = get_prompt_kind(messages[0]["content"]) or "other"
    kind = KINDS_BY_PROMPT.get(kind, kind)
    request_path = directory / kind / f"{compute_hash(text, body.get('seed'))[:10]}-{sample_index}.request.txt"
    request_path.parent.mkdir(parents=True, exist_ok=True)
    request_path.write_text(text, "utf-8")
    reply_path = get_reply_path(request_path)
    # A file that was modified within the last interval may be partly written.
    while not reply_path.exists() or time.time() - reply_path.stat().st_mtime < POLL_INTERVAL_S:
        await asyncio.sleep(POLL_INTERVAL_S)
    return reply_path.read_text("utf-8")


def create_application(directory, model_name):
    async def list_models(request):
        return web.json_response({"object": "list", "data": [{"id": model_name}]})

    async def complete_chat(request):
        body = await request.json()
        texts = await asyncio.gather(*(relay_request(directory, body, index) for index in range(body.get("n", 1))))
        choices = [
            {"index": index, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            for index, text in enumerate(texts)
        ]
        usage = {
            "prompt_tokens": sum(len(message["content"]) for message in body["messages"]) // CHARS_PER_TOKEN,
            "completion_tokens": sum(map(len, texts)) // CHARS_PER_TOKEN,
        }
        return web.json_response({"object": "chat.completion", "model": model_name, "choices": choices, "usage": usage})

    application = web.Application()
    application.add_routes([web.get("/v1/models", list_models), web.post("/v1/chat/completions", complete_chat)])
    return application


def find_pending_requests(directory, kind, sample_index=None):
    request_paths = sorted((directory / kind).glob(f"*-{'*' if sample_index is None else sample_index}.request.txt"))
    return [path for path in request_paths if not get_reply_path(path).exists()]


def print_requests(request_paths, limit):
    """Print up to `limit` requests, grouped by their common prefix, which is printed once per group."""
    requests = sorted((*path.read_text("utf-8").rpartition("=== user ===\n"), path) for path in request_paths)
    previous_prefix = None
    for prefix, _, last_message, path in requests[:limit]:
        if prefix != previous_prefix:
            print(f"\n######## The requests below all begin:\n{prefix}")
            previous_prefix = prefix
        print(f"#### Reply in {get_reply_path(path)} to:\n{last_message}")
    print(f"{len(requests[:limit])} shown of {len(requests)} pending")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--port", type=int, default=8099)
    parser.add_argument("--model", default="relay", help="the model name to serve")
    parser.add_argument("--pending", choices=REQUEST_KINDS, help="print the pending requests of one kind, and exit")
    parser.add_argument("--sample", type=int, help="with --pending: print only the requests with this sample index")
    parser.add_argument("--limit", type=int, default=20, help="with --pending: maximum number of requests to print")
    args = parser.parse_args()
    if args.pending:
        print_requests(find_pending_requests(args.directory, args.pending, args.sample), args.limit)
    else:
        application = create_application(args.directory, args.model)
        web.run_app(application, host="127.0.0.1", port=args.port, handler_cancellation=True)


if __name__ == "__main__":
    main()
