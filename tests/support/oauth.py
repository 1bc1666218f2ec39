"""An OAuth token endpoint on loopback, and a Kafka broker that requires its tokens."""

import base64
import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from funicular.infra.kafka.broker import LocalBroker
from harness.ports import find_free_ports

CLIENT_ID, CLIENT_SECRET = "factory", "s3cr3t-7f2a"


def create_unsigned_jwt(lifetime_s):
    parts = ({"alg": "none"}, {"sub": CLIENT_ID, "iat": time.time(), "exp": time.time() + lifetime_s})
    return "".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts)


class _TokenHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.request_bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        credentials = base64.b64decode(self.headers["Authorization"].removeprefix("Basic ")).decode()
        if credentials != f"{CLIENT_ID}:{CLIENT_SECRET}" or not server.is_available:
            self.send_error(401 if server.is_available else 503, explain=credentials)
            return
        server.tokens.append(create_unsigned_jwt(server.lifetime_s))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"access_token": server.tokens[-1], "expires_in": server.lifetime_s}).encode())

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def run_token_server(lifetime_s):
    """Yield a server with the attributes `url`, `tokens`, `request_bodies` and `is_available`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _TokenHandler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/token"
        server.lifetime_s, server.tokens, server.request_bodies, server.is_available = lifetime_s, [], [], True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class OAuthBroker(LocalBroker):
    """A broker whose `oauth_address` requires an unexpired unsigned JWT, and ends a session when its token expires."""

    def __init__(self, home):
        super().__init__(home)
        self.oauth_address = f"127.0.0.1:{find_free_ports(1)[0]}"

    def _render_properties(self, ports):
        properties = super()._render_properties(ports)
        return properties.replace("\nlisteners=", f"\nlisteners=SASL_PLAINTEXT://{self.oauth_address},") + (
            "sasl.enabled.mechanisms=OAUTHBEARER\nconnections.max.reauth.ms=3600000\n"
            "listener.name.sasl_plaintext.oauthbearer.sasl.jaas.config="
            "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required;\n"
            "listener.security.protocol.map=SASL_PLAINTEXT:SASL_PLAINTEXT,PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT\n"
        )
