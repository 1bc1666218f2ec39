"""Imports every module that programs may use. The component has no file system, so no other import can succeed."""

import contextlib
import importlib
import io
import pkgutil
import sys
import types
import warnings

# These have side effects on import, or are large and useless without a display, a terminal or files.
SKIPPED_MODULES = {
    *("__main__", "antigravity", "this", "test", "tests", "testing", "conftest", "benchmarks"),
    *("idlelib", "tkinter", "turtle", "turtledemo", "curses", "_pyrepl", "pydoc_data", "ensurepip", "venv"),
    *("autolev", "pygletplot", "galgebra"),
}

# Modules that a native Python has, but that were skipped or failed to import in WebAssembly.
UNAVAILABLE_MODULES: set[str] = set()


def import_recursively(name: str) -> None:
    """Import the module `name` and its submodules, and record those that are unavailable on this platform."""
    if name.rpartition(".")[2] in SKIPPED_MODULES:
        UNAVAILABLE_MODULES.add(name)
        return
    try:
        module = importlib.import_module(name)
    except Exception:
        UNAVAILABLE_MODULES.add(name)
        return
    for child in pkgutil.iter_modules(getattr(module, "__path__", ())):
        import_recursively(f"{name}.{child.name}")


def preload_modules() -> None:
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        for name in sorted(sys.stdlib_module_names):
            import_recursively(name)
        # ctypes is unavailable, but sympy uses it to get the size of a C long.
        ctypes_stub = sys.modules["ctypes"] = types.ModuleType("ctypes")
        vars(ctypes_stub).update(c_long=None, sizeof=lambda _: 4)
        for name in ("mpmath", "sympy"):
            importlib.import_module(name)  # these are required, so a failure must stop the build
            import_recursively(name)
        del sys.modules["ctypes"]
    UNAVAILABLE_MODULES.difference_update(sys.modules)


preload_modules()  # on import, so that it precedes this package's own imports of sympy
