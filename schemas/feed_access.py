"""The names under which the feed publishes its URL and its bearer token, and under which a client reads them."""

from .errors import UserError

TOKEN_VARIABLE = "FUNICULAR_FEED_TOKEN"
TOKEN_FILE_NAME = "feed.token"  # in the home directory
URL_FILE_NAME = "feed.url"


def validate_token(token: str, source: object) -> str:
    """Return `token` without surrounding whitespace. If it is not a valid header value, the error omits it."""
    token = token.strip()
    if not (token and token.isascii() and token.isprintable()):
        raise UserError(f"the feed token in {source} must be one non-empty line of printable ASCII characters")
    return token
