"""Runs model-written Python as WebAssembly, with no files, network or environment."""

from .pool import WasmSandbox

__all__ = ["WasmSandbox"]
