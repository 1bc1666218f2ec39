"""Runs in vLLM's environment. Passes command lines and requests through vLLM's Python front end, with no engine."""

import json
import os
import sys
import traceback
from unittest import mock

import vllm
from vllm.entrypoints.cli import serve
from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
from vllm.platforms.cpu import CpuPlatform
from vllm.utils.argparse_utils import FlexibleArgumentParser
from vllm.v1.engine.input_processor import InputProcessor


class EngineStartError(Exception):
    """Raised where vLLM would start its engines."""


def build_engine_config(arguments):
    """Run `vllm serve` up to the start of its engines, and return their configuration."""
    parser, command = FlexibleArgumentParser(), serve.ServeSubcommand()
    command.subparser_init(parser.add_subparsers(dest="subparser"))
    args = parser.parse_args(["serve", *arguments])
    command.validate(args)
    with (
        mock.patch.object(serve, "run_server", side_effect=EngineStartError, new_callable=mock.Mock),
        # This step configures CPU kernels, which the CUDA wheel does not contain.
        mock.patch.object(CpuPlatform, "check_and_update_config"),
        mock.patch.object(serve, "setup_server", return_value=(None, None)),
        mock.patch.object(serve, "Executor", mock.Mock(**{"get_class.side_effect": EngineStartError})),
    ):
        try:
            command.cmd(args)
        except EngineStartError:
            return vllm.AsyncEngineArgs.from_cli_args(args).create_engine_config()
    raise RuntimeError("vllm serve returned without starting an engine")


def check_case(case):
    """Return the error that vLLM raises for `case`, or None."""
    with mock.patch.dict(os.environ, case["environment"]):
        try:
            config = build_engine_config(case["arguments"])
            processor = InputProcessor(config)
            for body in case["requests"]:
                request = ChatCompletionRequest.model_validate(body)
                if request.model_extra:
                    raise ValueError(f"unknown fields: {sorted(request.model_extra)}")
                processor._validate_params(request.to_sampling_params(body["max_tokens"], {}), ("generate",))
        except Exception as error:
            traceback.print_exc()
            return f"{type(error).__name__}: {error}"
    return None


if __name__ == "__main__":
    with open(sys.argv[1]) as input_file, open(sys.argv[2], "w") as output_file:
        json.dump([vllm.__version__, [check_case(case) for case in json.load(input_file)]], output_file)
