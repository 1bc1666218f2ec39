"""Authentication, cross-origin protection and security headers."""

import hmac
import ipaddress
from collections.abc import Collection

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


async def add_security_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_SECURITY_HEADERS)


def require_same_origin(allowed_hosts: Collection[str]) -> Middleware:
    """Return a middleware that rejects cross-origin requests, and requests for an unknown host.

    IP addresses, `localhost` and the names in `allowed_hosts` are known hosts.
    """
    host_names = {"localhost", *(name.lower() for name in allowed_hosts)}

    @web.middleware
    async def check_origin(request: web.Request, handler: Handler) -> web.StreamResponse:
        # With DNS rebinding, another site's name resolves to this server, but the Host header still has that name.
        if not _is_allowed_host(request, host_names):
            raise web.HTTPForbidden(text="This host name is not allowed. Add it with --allow-host.")
        is_cross_origin = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        if is_cross_origin and request.path != "/":
            raise web.HTTPForbidden(text="Cross-origin requests are not allowed.")
        if request.method not in ("GET", "HEAD"):
            is_same_origin = request.headers.get("Origin") in (f"http://{request.host}", f"https://{request.host}")
            if not is_same_origin or request.content_type != "application/json":
                raise web.HTTPForbidden(text="A write request must be JSON from the dashboard's own origin.")
        return await handler(request)

    return check_origin


def require_token(token: str) -> Middleware:
    """Return a middleware that rejects a request without the bearer `token`, except for the static files.

    The token is not a cookie, because browsers send a cookie to every port of the same host.
    """
    expected_header = f"Bearer {token}".encode()

    @web.middleware
    async def check_token(request: web.Request, handler: Handler) -> web.StreamResponse:
        is_public = request.path == "/" or isinstance(request.match_info.route.resource, web.StaticResource)
        actual_header = request.headers.get("Authorization", "").encode(errors="replace")
        if not is_public and not hmac.compare_digest(actual_header, expected_header):
            raise web.HTTPUnauthorized(
                text="The token is missing or invalid. Open the URL that `funicular dashboard` printed.",
                headers={"WWW-Authenticate": "Bearer"},
            )
        return await handler(request)

    return check_token


def _is_allowed_host(request: web.Request, host_names: Collection[str]) -> bool:
    try:
        host = request.url.host or ""
        return host in host_names or bool(ipaddress.ip_address(host))
    except ValueError:
        return False
