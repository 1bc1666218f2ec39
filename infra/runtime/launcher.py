"""Runs a module in another Python environment, with this source tree importable as `funicular`.

The source is never installed there, so both processes always run the same version. Its parent directory cannot go
on `sys.path`, since that may be a site-packages whose libraries conflict with the environment's own.
"""

import os
import runpy
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path

_MAX_HUB_TIMEOUT_S = 2_000_000  # huggingface_hub passes its timeout to poll(2), which overflows at 2**31 ms


def build_module_command(python: Path, module: str) -> list[str]:
    # A child is stopped with SIGKILL. multiprocessing then frees tqdm's semaphore, and would warn that it did.
    return [str(python), "-P", "-Wignore:resource_tracker:UserWarning", __file__, module]


def main() -> None:
    if sys.version_info < (3, 12):  # noqa: UP036
        sys.exit(f"{sys.executable} is Python {sys.version.split()[0]}, and the runtime needs 3.12 or later")
    if int(os.environ.get("HF_HUB_ETAG_TIMEOUT") or 0) > _MAX_HUB_TIMEOUT_S:
        os.environ["HF_HUB_ETAG_TIMEOUT"] = str(_MAX_HUB_TIMEOUT_S)
    # uv does not precompile the environment, since few of its modules are used. Without cached bytecode, start-up
    # takes three times as long.
    sys.dont_write_bytecode = False
    spec = ModuleSpec("funicular", None, is_package=True)
    spec.submodule_search_locations = [str(Path(__file__).parents[2])]
    sys.modules["funicular"] = module_from_spec(spec)
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
