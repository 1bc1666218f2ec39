"""Runs the parts of tests and benchmarks that need torch in the model runtime."""

from importlib.util import find_spec
from pathlib import Path

from funicular.schemas.settings import Settings
from funicular.training.runtime import get_trainer_process


def call_in_runtime(target, *arguments, settings=None, **keyword_arguments):
    """Call `target`, a `module:function` that is on this process's `sys.path`, in the model runtime's process."""
    top_level = find_spec(target.partition(":")[0].partition(".")[0])
    location = Path(next(iter(top_level.submodule_search_locations or [top_level.origin])))
    process = get_trainer_process(settings or Settings())
    process.call_function("site:addsitedir", str(location.parent))
    return process.call_function(target, *arguments, **keyword_arguments)
