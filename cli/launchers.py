"""The `torchrun` and `accelerate` entry points, which execute those programs in the model runtime."""

import argparse
import asyncio
import os
import sys
from importlib.util import find_spec
from typing import NoReturn

from ..infra.runtime.environment import MODELS_ENVIRONMENT, prepare_environment
from ..schemas.errors import ServiceUnavailableError, UserError
from .config.loading import load_settings
from .reporting.logs import set_up_logging


def run_torchrun() -> NoReturn:
    _exec_module("torch.distributed.run")


def run_accelerate() -> NoReturn:
    _exec_module("accelerate.commands.accelerate_cli")


def _exec_module(module: str) -> NoReturn:
    """Replace this process with `python -m module`, in the model runtime unless the package is installed here."""
    # If the package is installed in this environment, Funicular's script of the same name has overwritten its script.
    if find_spec(module.partition(".")[0]):
        python = sys.executable
    else:
        set_up_logging()
        try:
            runtime = load_settings(argparse.Namespace()).runtime
            python = str(asyncio.run(prepare_environment(MODELS_ENVIRONMENT, runtime)))
        except (UserError, ServiceUnavailableError) as error:
            sys.exit(f"funicular: {error}")
    os.execv(python, [python, "-P", "-m", module, *sys.argv[1:]])
