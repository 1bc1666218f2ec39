"""A fake `vllm serve` for GRPO rollouts. It appends its arguments and each request to the file in ROLLOUT_LOG."""

import hashlib
import json
import os
import sys
from pathlib import Path

from aiohttp import web


def append_record(**record):
    with open(os.environ["ROLLOUT_LOG"], "a") as file:
        file.write(json.dumps(record) + "\n")


def hash_weights(directory):
    return hashlib.sha256(b"".join(path.read_bytes() for path in Path(directory).glob("*.safetensors"))).hexdigest()


def main():
    arguments = sys.argv[1:]
    hashes_by_model = {arguments[arguments.index("--served-model-name") + 1]: hash_weights(arguments[1])}
    append_record(arguments=arguments)

    async def handle_request(request):
        if request.path == "/health":
            return web.Response()
        if request.headers["Authorization"] != f"Bearer {os.environ['VLLM_API_KEY']}":
            raise web.HTTPUnauthorized
        body = await request.json()
        if request.path == "/v1/load_lora_adapter":
            hashes_by_model[body["lora_name"]] = hash_weights(body["lora_path"])
            return web.Response(text="Success")
        if request.path == "/v1/unload_lora_adapter":
            del hashes_by_model[body["lora_name"]]
            return web.Response(text="Success")
        if body["max_tokens"] > 1000:
            raise web.HTTPBadRequest(text="maximum context length exceeded")
        append_record(body=body, weights_hash=hashes_by_model[body["model"]])
        # Echo the prompt, so that a test can match each completion with its request.
        token_ids = body["prompt"][1:-2] * (1 + body["seed"] % 3) + body["stop_token_ids"][:1]
        logprobs = {"token_logprobs": [-5.0] * len(token_ids)} if body.get("logprobs") is not None else None
        return web.json_response({"choices": [{"token_ids": token_ids, "logprobs": logprobs}]})

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handle_request)
    web.run_app(app, host="127.0.0.1", port=int(arguments[arguments.index("--port") + 1]), shutdown_timeout=0)


if __name__ == "__main__":
    main()
