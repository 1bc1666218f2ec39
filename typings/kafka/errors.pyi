# Hides the stubs that pyright bundles, which describe kafka-python 2.
from typing import Any

def __getattr__(name: str) -> Any: ...
