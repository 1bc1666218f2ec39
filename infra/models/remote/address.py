"""Resolves a server's base URL and the API key that may be sent to it."""

import contextlib
import ipaddress
import os
import urllib.request
from dataclasses import dataclass, field

from yarl import URL

from ....schemas.errors import UserError
from ....schemas.model_spec import ModelSpec
from ....schemas.text import format_single_line

_DEFAULT_OPENAI_URL = "https://api.openai.com"
_MAX_MESSAGE_CHARS = 300


@dataclass(frozen=True)
class ServerAddress:
    """A server's base URL and API key. `model` is None unless the spec names one, as in `URL#NAME`."""

    url: URL
    model: str | None
    api_key: str | None = field(default=None, repr=False)
    query: str = ""  # Azure's `api-version=...`
    proxy: URL | None = field(default=None, repr=False)  # may contain a password

    def build_url(self, path: str) -> URL:
        return (self.url / path).with_query(self.query)

    def build_headers(self) -> dict[str, str]:
        headers = {"Content-Type": "application/json"}
        if self.api_key:
            headers["Authorization"] = f"Bearer {self.api_key}"
            if self.query:  # Azure's versioned API accepts only an identity token as a bearer token
                headers["api-key"] = self.api_key
        return headers

    def redact_api_key(self, text: str) -> str:
        """Return `text` as one short line without the API key, which some servers echo in their errors."""
        return format_single_line(text.replace(self.api_key, "[key]") if self.api_key else text, _MAX_MESSAGE_CHARS)


def resolve_addresses(spec: ModelSpec, api_key_env: str | None, api_key: str | None = None) -> list[ServerAddress]:
    """Return the address of each server in `spec`. An explicit `api_key` takes precedence over `api_key_env`."""
    addresses = []
    for server in spec.servers:
        base_url, _, query = server.url.partition("?")
        url = _parse_base_url(base_url)
        deployment = url.name if url.parent.name == "deployments" else None  # Azure has the model's name in its URL
        key = api_key or _read_api_key(url, api_key_env)
        addresses.append(ServerAddress(url, server.model_name or deployment, key, query, _find_proxy(url)))
    return addresses


def _parse_base_url(text: str) -> URL:
    try:
        url = URL(text)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise UserError(f"{text!r} is not a server's URL; use a URL such as http://localhost:8000/v1")
    return url.with_path(url.path.rstrip("/").removesuffix("/chat/completions") or "/v1")


def _find_proxy(url: URL) -> URL | None:
    """Return the proxy that HTTPS_PROXY or HTTP_PROXY sets for `url`, unless NO_PROXY lists its host or it is local."""
    proxy = urllib.request.getproxies().get(url.scheme)
    if not proxy or _is_loopback(url.host or "") or urllib.request.proxy_bypass(url.host_port_subcomponent or ""):
        return None
    with contextlib.suppress(ValueError):
        proxy_url = URL(proxy if "://" in proxy else f"http://{proxy}")
        if proxy_url.scheme in ("http", "https") and proxy_url.host:
            return proxy_url
    raise UserError(f"{url.scheme.upper()}_PROXY must be an http:// or https:// URL; or add {url.host} to NO_PROXY")


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def _read_api_key(url: URL, variable_name: str | None) -> str | None:
    """Return the API key in the environment variable `variable_name`.

    Without `variable_name`, return OPENAI_API_KEY only if OpenAI's own client would send it to `url`.
    """
    if variable_name is None:
        openai_url = URL(os.environ.get("OPENAI_BASE_URL") or _DEFAULT_OPENAI_URL)
        is_same_origin = (url.scheme, url.host, url.port) == (openai_url.scheme, openai_url.host, openai_url.port)
        if not is_same_origin or not os.environ.get("OPENAI_API_KEY"):
            return None
        variable_name = "OPENAI_API_KEY"
    api_key = os.environ.get(variable_name, "").strip()
    if not api_key:
        # The message omits `variable_name`, in case the user pasted the key itself there.
        raise UserError(f"the variable that api_key_env names is not set: export the key for {url} in it")
    if not (api_key.isascii() and api_key.isprintable()):
        raise UserError(f"{variable_name} contains non-ASCII or control characters: set it to the API key only")
    return api_key
