"""The example backend of docs/extending.md. A test copies it to `infra/models/echo.py`."""

from funicular.schemas.model_profile import ModelProfile
from funicular.schemas.protocols import Completion


class EchoBackend:
    concurrency = 8

    def __init__(self, config):
        self.name = config.spec.model_name

    def describe_model(self, role, settings):
        return ModelProfile(max_tokens=256)

    def check_servers(self, grace_s):
        return {}

    async def load_weights(self, weights):
        pass

    async def unload_weights(self, weights):
        pass

    async def complete(self, weights, request):
        return [Completion(text=request.messages[-1].content)] * request.n

    async def close(self):
        pass
