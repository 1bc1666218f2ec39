"""TLS and SASL options for Kafka clients."""

import os
import ssl
from typing import Any, NamedTuple

from ...schemas.errors import UserError
from ...schemas.settings.pipeline import KafkaSettings


class SecurityOptions(NamedTuple):
    """The keyword arguments for each client library. They differ only in the OAuth token provider."""

    kafka_python: dict[str, Any]
    aiokafka: dict[str, Any]


def build_security_options(settings: KafkaSettings) -> SecurityOptions:
    """Return the TLS and SASL options. For OAUTHBEARER, fetch the first token, so that an error names its cause."""
    protocol = "SSL" if settings.tls else "PLAINTEXT"
    options: dict[str, Any] = {"security_protocol": protocol}
    if settings.tls:
        try:
            options["ssl_context"] = ssl.create_default_context(cafile=settings.ca_file)
        except OSError as error:
            raise UserError(f"kafka.ca_file = {settings.ca_file!r} cannot be used: {error}") from error
    if settings.sasl_mechanism:
        options |= {"security_protocol": f"SASL_{protocol}", "sasl_mechanism": settings.sasl_mechanism}
    if settings.sasl_mechanism == "OAUTHBEARER":
        from .oauth import AsyncTokenProvider, TokenProvider  # imports aiokafka, which slows start-up

        provider = TokenProvider(settings, None if settings.oauth_token_command else _read_credentials(settings))
        return SecurityOptions(
            options | {"sasl_oauth_token_provider": provider},
            options | {"sasl_oauth_token_provider": AsyncTokenProvider(provider)},
        )
    if settings.sasl_mechanism:
        options["sasl_plain_username"], options["sasl_plain_password"] = _read_credentials(settings)
    return SecurityOptions(options, options)


def _read_credentials(settings: KafkaSettings) -> tuple[str, str]:
    if not (settings.sasl_username and (password := os.environ.get(settings.sasl_password_env))):
        raise UserError(f"SASL needs kafka.sasl_username, and the password in ${settings.sasl_password_env}")
    return settings.sasl_username, password
