"""A mock Hugging Face hub on loopback, with the endpoints that a data set download or upload uses."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

PRIVATE_TOKEN = "hf_private"
_ROUTE = re.compile(r"/api/datasets/([^/]+/[^/]+)(?:/revision/.+)?|/datasets/([^/]+/[^/]+)/resolve/[^/]+/(.+)")


@contextmanager
def serve_hub(repositories, private_names=None):
    """Yield the endpoint. `repositories` maps a name to its files, and an upload updates it and `private_names`.

    PRIVATE_TOKEN is required to write, and to read a repository in `private_names` or of the owner `private`.
    """
    private_names = set() if private_names is None else private_names
    private_names.update(name for name in repositories if name.startswith("private/"))
    lfs_objects = {}

    def get_commit_hash(name):
        return hashlib.sha1(repr(sorted(repositories[name].items())).encode()).hexdigest()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.commit_hash = ""
            self.send_body(*self.build_response())

        def do_POST(self):
            self.commit_hash = ""
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status, document = self.handle_write(urlsplit(self.path).path, body)
            self.send_body(status, json.dumps(document).encode())

        def do_PUT(self):
            self.do_POST()

        def has_token(self):
            return self.headers["Authorization"] == f"Bearer {PRIVATE_TOKEN}"

        def handle_write(self, path, body):
            endpoint = f"http://127.0.0.1:{self.server.server_port}"
            if path.startswith("/lfs/"):  # a presigned URL, which needs no token
                lfs_objects[path.removeprefix("/lfs/")] = body
                return 200, {}
            if not self.has_token():
                return 401, {}
            if route := re.fullmatch(r"/api/datasets/(.+)/commit/main", path):
                return self.apply_commit(route[1], map(json.loads, body.splitlines()), endpoint)
            request = json.loads(body)
            if path == "/api/repos/create":
                name = f"{request['organization']}/{request['name']}"
                if name in repositories:
                    return 409, {"url": f"{endpoint}/datasets/{name}"}
                repositories[name] = {".gitattributes": b""}
                if request.get("visibility") == "private":
                    private_names.add(name)
                return 200, {"url": f"{endpoint}/datasets/{name}"}
            if path.endswith("/preupload/main"):
                modes = {
                    file["path"]: "lfs" if file["path"].endswith(".parquet") else "regular" for file in request["files"]
                }
                return 200, {"files": [{"path": key, "uploadMode": modes[key], "shouldIgnore": False} for key in modes]}
            if path.endswith("/info/lfs/objects/batch"):
                objects = [
                    item | {"actions": {"upload": {"href": f"{endpoint}/lfs/{item['oid']}"}}}
                    for item in request["objects"]
                ]
                return 200, {"objects": objects}
            return 200 if path == "/api/validate-yaml" else 404, {}

        def apply_commit(self, name, operations, endpoint):
            if next(operations)["value"]["parentCommit"] != get_commit_hash(name):
                return 412, {}
            for operation in operations:
                value = operation["value"]
                if operation["key"] == "deletedFile":
                    del repositories[name][value["path"]]
                elif operation["key"] == "lfsFile":
                    repositories[name][value["path"]] = lfs_objects[value["oid"]]
                else:
                    repositories[name][value["path"]] = base64.b64decode(value["content"])
            commit_hash = get_commit_hash(name)
            return 200, {"commitUrl": f"{endpoint}/datasets/{name}/commit/{commit_hash}", "commitOid": commit_hash}

        def send_body(self, status, body):
            self.send_response(status)
            if status == 404:
                self.send_header("X-Error-Code", "RepoNotFound")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", f'"{hashlib.sha1(body).hexdigest()}"')
            self.send_header("X-Repo-Commit", self.commit_hash)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        def do_HEAD(self):
            self.do_GET()

        def build_response(self):
            route = _ROUTE.fullmatch(unquote(urlsplit(self.path).path))
            name = route and (route[1] or route[2])
            if name not in repositories:
                return 404, b"{}"
            if name in private_names and not self.has_token():
                return 401, b"{}"
            self.commit_hash = get_commit_hash(name)
            if route[3]:
                return 200, repositories[name][route[3]]
            siblings = [{"rfilename": file_name} for file_name in repositories[name]]
            dataset_info = {"id": name, "sha": self.commit_hash, "private": name in private_names, "siblings": siblings}
            return 200, json.dumps(dataset_info).encode()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.05,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()
