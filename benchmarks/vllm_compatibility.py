"""Check that vLLM's own code accepts the command lines and requests that Funicular generates. No GPU is needed.

Each model is a directory without weights: a small Qwen3 configuration, a real chat template from TRL, and the given
tokenizer with added tokens. Requests are recorded from Funicular's client. vLLM's Python front end processes the
command lines and requests up to the start of its engine, and `vllm-rs render` renders the requests,
except those for gpt-oss.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from pathlib import Path

from funicular.infra.models import ModelManager
from funicular.infra.models.vllm.arguments import build_serve_arguments
from funicular.infra.processes.supervisor import SupervisedProcess
from funicular.infra.runtime.environment import MODELS_ENVIRONMENT, VLLM_ENVIRONMENT, prepare_environment
from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.protocols import CompletionRequest, Message
from funicular.schemas.settings import RoleSettings, Settings
from harness.factory import wait_until
from harness.ports import find_free_ports

CONTEXT_LENGTH = 40_960
ENVIRONMENT = {"VLLM_TARGET_DEVICE": "cpu", "HF_HUB_OFFLINE": "1", "VLLM_NO_USAGE_STATS": "1"}
LORA_ENVIRONMENT = {"VLLM_ALLOW_RUNTIME_LORA_UPDATING": "1"}
REPLICAS = {"gpus": (0, 1), "tensor_parallel": 1}
# Each value is the chat template, the end-of-sequence token, and the role's settings.
CASES = {
    "qwen3": ("qwen3", "<|im_end|>", {"thinking_budget": 512}),
    "qwen3, replicas": ("qwen3", "<|im_end|>", REPLICAS),
    "qwen3, tensor parallel": ("qwen3", "<|im_end|>", {"gpus": (0, 1), "context_length": 8192}),
    "qwen3, no thinking": ("qwen3", "<|im_end|>", {"extra_body": {"chat_template_kwargs": {"enable_thinking": False}}}),
    "qwen3 base": ("qwen3", "<|endoftext|>", {"thinking_budget": 512}),
    "r1-distill": ("deepseek_r1_distill", "<｜end▁of▁sentence｜>", {"thinking_budget": 512}),
    "gpt-oss": ("gptoss", "<|return|>", {}),
    "qwen2.5": ("qwen2_5", "<|im_end|>", {"stop": ("Question:",), "vllm_args": ("--gpu-memory-utilization", "0.45")}),
}
# Each value is a case, and a flag without which vLLM must reject it. These show that the check can fail.
CONTROLS = {"qwen3, replicas": "--api-server-count", "qwen3": "--reasoning-parser", "qwen3 base": "--reasoning-config"}
MESSAGES = (Message("system", "Be brief."), Message("user", "What is 2 + 3?"))
REQUESTS = (
    CompletionRequest(messages=MESSAGES, seed=2**31 - 1, n=4, logprobs=True),
    CompletionRequest(messages=MESSAGES, seed=1, n=4, temperature=0.0),
    CompletionRequest(
        messages=MESSAGES, seed=2, json_schema={"type": "object", "properties": {"a": {"type": "string"}}}
    ),
)


def write_model(directory, tokenizer_path, template_path, eos_token):
    tokenizer = json.loads(tokenizer_path.read_text())
    token_ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    for token in ("<think>", "</think>", "<|im_end|>", eos_token):
        if token not in token_ids:
            token_ids[token] = len(token_ids)
            options = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
            tokenizer["added_tokens"].append({"id": token_ids[token], "content": token, **options})
    config = {"architectures": ["Qwen3ForCausalLM"], "model_type": "qwen3", "dtype": "bfloat16", "num_hidden_layers": 2}
    config |= {"vocab_size": len(token_ids), "max_position_embeddings": CONTEXT_LENGTH}
    tokenizer_config = {"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": eos_token, "eos_token": eos_token}
    files = {
        "tokenizer": tokenizer,
        "tokenizer_config": tokenizer_config | {"chat_template": template_path.read_text()},
        "config": config | {"eos_token_id": token_ids[eos_token]},
        "generation_config": {"eos_token_id": token_ids[eos_token], "temperature": 0.6, "top_k": 20},
    }
    directory.mkdir()
    for name, content in files.items():
        (directory / f"{name}.json").write_text(json.dumps(content))


async def record_requests(model, role_options):
    with SimulatedServer(model=model) as server:
        server.owner, server.context_length = "vllm", role_options.get("context_length", CONTEXT_LENGTH)
        async with ModelManager(Settings(student=RoleSettings(model=server.url, **role_options))) as manager:
            student = await manager.open_model("student")
            for request in REQUESTS:
                await student.complete(request)
        return list(server.request_bodies)


def render_requests(program, case):
    """Return the first error of `vllm-rs render` for the requests of `case`, or None."""
    (port,), arguments = find_free_ports(1), case["arguments"]
    if "openai_gptoss" in arguments:  # vllm-rs refuses this parser for the Qwen3 configuration that `write_model` uses
        return None
    command = [program, "render", arguments[0], "--port", str(port)]
    if "--reasoning-parser" in arguments:
        command += arguments[arguments.index("--reasoning-parser") :][:2]

    def post_request(body):
        url, headers = f"http://127.0.0.1:{port}/v1/chat/completions/render", {"Content-Type": "application/json"}
        try:
            urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers), timeout=30).close()
        except urllib.error.HTTPError as error:
            return error.read().decode()
        except OSError:
            return None if process.is_running else "vllm-rs exited"
        return "accepted"

    with SupervisedProcess(command, env=os.environ | ENVIRONMENT, stdout=subprocess.DEVNULL) as process:
        outcomes = [wait_until(lambda body=body: post_request(body)) for body in case["requests"]]
    return next((outcome for outcome in outcomes if outcome != "accepted"), None)


def find_package(program, name):
    return next(program.parents[1].glob(f"lib/python*/site-packages/{name}"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokenizer", type=Path, help="A byte-level BPE tokenizer.json, such as SmolLM2's")
    parser.add_argument("--vllm-runtime", help="An environment with vLLM; by default Funicular builds one")
    args = parser.parse_args()
    vllm_program = asyncio.run(prepare_environment(VLLM_ENVIRONMENT, args.vllm_runtime))
    templates = find_package(asyncio.run(prepare_environment(MODELS_ENVIRONMENT)), "trl") / "chat_templates"
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory, cases = Path(temporary_directory), {}
        for index, (name, (template, eos_token, role_options)) in enumerate(CASES.items()):
            model = str(directory / f"model-{index}")
            write_model(Path(model), args.tokenizer, templates / f"{template}.jinja", eos_token)
            arguments = [model, *build_serve_arguments(model, RoleSettings(**role_options), enable_lora=True)]
            requests = asyncio.run(record_requests(model, role_options))
            cases[name] = {"arguments": arguments, "requests": requests, "environment": LORA_ENVIRONMENT}
        for name, flag in CONTROLS.items():
            arguments = list(cases[name]["arguments"])
            del arguments[arguments.index(flag) : arguments.index(flag) + 2]
            cases[f"{name} without {flag}"] = cases[name] | {"arguments": arguments}
        (directory / "cases.json").write_text(json.dumps(list(cases.values())))
        script = Path(__file__).parent / "harness" / "torch_vllm.py"
        command = [vllm_program.with_name("python"), "-P", script, "cases.json", "results.json"]
        subprocess.run(command, cwd=directory, env=os.environ | ENVIRONMENT, stdout=sys.stderr, check=True)
        version, results = json.loads((directory / "results.json").read_text())
        print(f"vLLM {version}")
        failure_count = 0
        for (name, case), python_error in zip(cases.items(), results, strict=True):
            error = python_error or render_requests(find_package(vllm_program, "vllm") / "vllm-rs", case)
            failure_count += bool(error) == (name in CASES)
            outcome = f"rejected: {error}" if error else f"accepted with {len(case['requests'])} requests"
            print(f"{name}: {outcome}\n  {' '.join(case['arguments'][1:])}")
    return 1 if failure_count else 0


if __name__ == "__main__":
    sys.exit(main())
