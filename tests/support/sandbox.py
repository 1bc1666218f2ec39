"""A sandbox fixture with small limits, and programs that several sandbox tests use."""

import pytest

from funicular.infra.sandbox import WasmSandbox
from funicular.schemas.settings.sandbox import SandboxSettings

VECTOR_PROGRAM = """
class Vector:
    def __init__(self, x, y): self.x, self.y = x, y
    def __mul__(self, k): return Vector(self.x * k, self.y * k)
    def __sub__(self, other): return Vector(self.x - other.x, self.y - other.y)
    def __eq__(self, other): return (self.x, self.y) == tuple(other)
    def __iter__(self): return iter((self.x, self.y))
    def norm(self): return (self.x**2 + self.y**2) ** 0.5
"""
FEE_PROGRAM = """
def fee(weight, express):
    if weight <= 0:
        return 0
    total = 5 + 2 * weight
    if weight > 10:
        total -= 3
    if express:
        total = max(total * 2, 20)
    return total
"""


@pytest.fixture
async def sandbox():
    async with WasmSandbox(SandboxSettings(timeout_s=2, memory_mb=256, max_output_bytes=1000, workers=1)) as pool:
        yield pool
