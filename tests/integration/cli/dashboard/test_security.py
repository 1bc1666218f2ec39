import json
import socket

import pytest

from funicular.cli.main import main
from funicular.infra.lake.queries.reviews import read_reviews
from harness.factory import run_funicular
from support.lake import write_problems
from support.rows import create_seed

SEED = create_seed()
REVIEW_BODY = {"problem_id": SEED.id, "verdict": "accept", "sampled": True}


async def test_post_requires_same_origin_and_json(lake, open_client):
    write_problems(lake, SEED)
    client = await open_client()
    for invalid_headers in (
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Content-Type": "text/plain"},
        {"Host": "other.example", "Origin": "http://other.example"},
    ):
        headers = {"Content-Type": "application/json"} | invalid_headers
        assert (await client.post("/api/reviews", data=json.dumps(REVIEW_BODY), headers=headers)).status == 403, headers
    assert read_reviews(lake) == []
    assert (await client.post("/api/reviews", json=REVIEW_BODY)).status == 204
    del client.session.headers["Origin"]
    assert (await client.post("/api/reviews", json=REVIEW_BODY)).status == 403


async def test_every_api_route_requires_the_token(lake, open_client):
    write_problems(lake, SEED)
    client = await open_client()
    client.session.headers.pop("Authorization", None)
    routes = [route for route in client.app.router.routes() if route.resource.canonical.startswith("/api")]
    assert {route.method for route in routes} >= {"GET", "POST"}
    for headers in ({}, {"Authorization": "Bearer "}, {"Authorization": "Bearer test-tokén"}):
        for route in routes:
            path = route.resource.canonical.format(id=SEED.id, root=SEED.id)
            body = REVIEW_BODY | {"verdict": "reject"} if route.method in ("POST", "DELETE") else None
            assert (await client.request(route.method, path, json=body, headers=headers)).status == 401, path
    assert read_reviews(lake) == []


def test_short_token_is_rejected_and_not_printed(lake, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("FUNICULAR_DASHBOARD_TOKEN", "hunter2")
    assert main(["dashboard", "--lake", lake.uri, "--home", str(tmp_path), "--port", "0"]) == 2
    message = capsys.readouterr().err
    assert "FUNICULAR_DASHBOARD_TOKEN" in message and "hunter2" not in message


async def test_unknown_host_header_is_rejected(open_client):
    client = await open_client(allowed_hosts=["Factory.example"])
    allowed_hosts = ["localhost:9", "127.0.0.1", "[::1]:8642", "factory.example:8642"]
    unknown_hosts = ["other.example", "localhost.other.example", "127.0.0.1.other.example:8642"]
    for host in allowed_hosts + unknown_hosts:
        for path in ("/", "/api/problems"):
            response = await client.get(path, headers={"Host": host})
            assert response.status == (200 if host in allowed_hosts else 403), host


async def test_read_only_dashboard_rejects_reviews(lake, open_client):
    write_problems(lake, SEED)
    client = await open_client(review_enabled=False)
    response = await client.post("/api/reviews", json=REVIEW_BODY)
    assert response.status == 403 and "--review" in await response.text()
    assert (await client.delete(f"/api/reviews/{SEED.id}", json={})).status == 403


@pytest.mark.parametrize("path", ["/", "/static/app.js", "/api/factory", "/missing"])
async def test_every_response_has_the_content_security_policy(open_client, path):
    client = await open_client()
    policy = (await client.get(path)).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy


def test_port_in_use_exits_2_without_traceback(lake, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = run_funicular("dashboard", "--lake", lake.uri, "--port", listener.getsockname()[1], cwd=tmp_path)
    assert result.returncode == 2 and "--port" in result.stderr and "Traceback" not in result.stderr
