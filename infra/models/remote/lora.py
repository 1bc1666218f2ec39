"""Loads LoRA adapters into a running vLLM or SGLang server."""

from yarl import URL

from ....schemas.errors import UserError
from ....schemas.text import compute_hash
from ..backend import Weights
from .http_client import HttpClient, Response

_UNLOAD_TIMEOUT_S = 10.0


class AdapterClient:
    def __init__(self, client: HttpClient) -> None:
        self.is_sglang = False
        self._client = client

    def get_model_name(self, base_model: str, adapter: Weights) -> str:
        """Return the `model` field that selects `adapter`. SGLang would run the base model for an unknown name."""
        return f"{base_model}:{_get_adapter_name(adapter)}" if self.is_sglang else _get_adapter_name(adapter)

    async def load_adapter(self, adapter: Weights) -> None:
        client, body = self._client, {"lora_name": _get_adapter_name(adapter), "lora_path": adapter.path}
        response = await client.send_request(self._build_url("load_lora_adapter"), body, client.timeout_s)
        if response.status == 200 or (response.status == 400 and "already" in response.text):
            return
        if response.status in (429, 502, 503, 504):
            raise client.create_error(response)
        raise UserError(
            f"{client.address.url} could not load the adapter {adapter.path} ({client.describe_response(response)}). "
            "The server must be vLLM with --enable-lora and VLLM_ALLOW_RUNTIME_LORA_UPDATING=1, or SGLang with "
            "--enable-lora, on a machine that can read that directory"
        )

    async def unload_adapter(self, adapter: Weights) -> None:
        body = {"lora_name": _get_adapter_name(adapter)}
        await self._client.send_request(self._build_url("unload_lora_adapter"), body, _UNLOAD_TIMEOUT_S)

    def _build_url(self, path: str) -> URL:
        address = self._client.address
        return address.url.parent / path if self.is_sglang else address.build_url(path)  # SGLang's is outside /v1


def is_missing_adapter_error(response: Response) -> bool:
    """Return whether the server does not have the requested adapter, as after a restart."""
    return response.status == 404 or (response.status == 400 and "never been loaded" in response.text)


def _get_adapter_name(adapter: Weights) -> str:
    """Return a name that includes a hash of the path, since factories that share a server reuse checkpoint names."""
    return f"{adapter.name}-{compute_hash(adapter.path)[:8]}"
