"""Plain HTTP calls to a running feed, with no retries."""

import json
import subprocess
import urllib.error
import urllib.request
import uuid
from dataclasses import dataclass

_TIMEOUT_S = 120


@dataclass
class RunningFeed:
    url: str
    token: str
    process: subprocess.Popen

    def post_body(self, path, body, token=None):
        """Return the status and the decoded reply. `body` is bytes, or a value to encode as JSON."""
        payload = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {token or self.token}"}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            response = opener.open(urllib.request.Request(self.url + path, payload, headers), timeout=_TIMEOUT_S)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, json.load(response)

    def sample_problems(self, count):
        status, reply = self.post_body("/v1/sample", {"count": count})
        assert status == 200, reply
        return reply["problems"]

    def post_rollouts(self, rollouts, step, request_id=None):
        """Return the rewards of `rollouts`, which are dicts with `id` and `completion`."""
        body = {"request_id": request_id or uuid.uuid4().hex, "step": step, "rollouts": rollouts}
        status, reply = self.post_body("/v1/rollouts", body)
        assert status == 200, reply
        return reply["rewards"]
