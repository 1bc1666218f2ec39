"""A loopback server with the feed's HTTP contract. It uses only the standard library, so any environment can run it."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "secret-token-3f9a"
DISCONNECT = "disconnect"


class MockFeed(ThreadingHTTPServer):
    """Serves the problems p0, p1, and so on. The reward is None for "unknown", and otherwise 1 for an even length."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()
        self.failures = []  # for the next requests: an HTTP status, or DISCONNECT after storing
        self.request_ids = []  # of every attempt
        self.sample_counts = []
        self.reports = {}  # request bodies, by request_id

    def list_rollouts(self):
        bodies = self.reports.values()
        return [{"truncated": False, "step": body["step"]} | item for body in bodies for item in body["rollouts"]]

    def create_reply(self, path, body):
        if path == "/v1/sample":
            start = sum(self.sample_counts)
            self.sample_counts.append(body["count"])
            return {"problems": [_create_problem(index) for index in range(start, start + body["count"])]}
        self.reports.setdefault(body["request_id"], body)
        return {"rewards": [compute_mock_reward(rollout["completion"]) for rollout in body["rollouts"]]}


def compute_mock_reward(completion):
    return None if completion == "unknown" else float(len(completion) % 2 == 0)


def _create_problem(index):
    prompt = [{"role": "user", "content": f"What is {index} + 1?"}]
    return {"id": f"p{index}", "prompt": prompt, "answer": str(index + 1), "agent": "seed", "task": None}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            self.server.request_ids.append(body.get("request_id"))
            status = self.server.failures.pop(0) if self.server.failures else 200
            if self.headers["Authorization"] != f"Bearer {TOKEN}":
                status = 401
            is_handled = status in (200, DISCONNECT)
            # An error echoes the token, as some proxies do.
            reply = self.server.create_reply(self.path, body) if is_handled else {"error": str(self.headers)}
        if status != DISCONNECT:
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serve_mock_feed():
    with MockFeed() as feed:
        threading.Thread(target=feed.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield feed
        finally:
            feed.shutdown()
