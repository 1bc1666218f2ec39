"""`funicular install`: build environments before their first use, and print their directories."""

import argparse
import asyncio

from ...infra.runtime.environment import ENVIRONMENTS, MODELS_ENVIRONMENT, prepare_environment
from ..config.flags import add_set_flag
from ..config.loading import load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "environments",
        nargs="*",
        choices=list(ENVIRONMENTS),
        help="models (the default) for local models and training, hub for hf:// data sets, vllm for vllm: models",
    )
    add_set_flag(parser)


def main(args: argparse.Namespace) -> int:
    runtime = load_settings(args).runtime
    for name in args.environments or [MODELS_ENVIRONMENT.name]:
        python_path = asyncio.run(prepare_environment(ENVIRONMENTS[name], runtime))
        print(python_path.parents[1], flush=True)
    return 0
