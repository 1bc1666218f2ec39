"""`funicular dashboard`: serve the overview, the lists of problems and rejects, and the review page."""

import argparse
import ipaddress
import os
import re
import secrets
import socket
import sys

from aiohttp import web

from ...infra.lake import Lake
from ...schemas.errors import UserError
from ..config.flags import add_location_flags
from ..config.loading import load_settings
from ..dashboard.server import Dashboard

_TOKEN_VARIABLE = "FUNICULAR_DASHBOARD_TOKEN"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="Address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8642, help="Port, or 0 for any free port (default: %(default)s)")
    parser.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="Additional host name to accept. IP addresses and localhost are always accepted",
    )
    parser.add_argument(
        "--review",
        action=argparse.BooleanOptionalAction,
        help="Accept verdicts from anyone who has the token (default: only on a loopback address)",
    )
    add_location_flags(parser)


def main(args: argparse.Namespace) -> int:
    settings = load_settings(args)
    lake, token = Lake(settings.lake_uri), _get_token()
    with _open_listener(args.host, args.port) as listener:
        address, port = listener.getsockname()[:2]
        review_enabled = ipaddress.ip_address(address).is_loopback if args.review is None else args.review
        dashboard = Dashboard(lake, settings, token, [args.host, *args.allow_host], review_enabled)
        host = f"[{address}]" if ":" in address else address
        mode = "" if review_enabled else "read-only; "
        message = f"The dashboard is at http://{host}:{port}/?token={token} ({mode}Ctrl-C stops it)"
        if not lake.exists():
            message += f"\nThere is no lake at {lake.uri} yet. Start `funicular run`, or check --home and --lake."
        web.run_app(dashboard.app, sock=listener, access_log=None, print=lambda _: print(message, file=sys.stderr))
    return 0


def _get_token() -> str:
    """Return the token from the environment, or else a new random token."""
    token = os.environ.get(_TOKEN_VARIABLE) or secrets.token_urlsafe(32)
    if not re.fullmatch(r"[A-Za-z0-9_-]{16,256}", token):
        raise UserError(f"{_TOKEN_VARIABLE} must be 16 to 256 letters, digits, hyphens or underscores")
    return token


def _open_listener(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise UserError(f"cannot listen on {host}, port {port} ({error}); choose another --host or --port") from error
