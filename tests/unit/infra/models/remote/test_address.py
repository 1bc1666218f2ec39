"""Validation of server URLs and model names, and which servers receive an API key."""

import pytest
from aiohttp import web

from funicular.infra.models import ModelManager
from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.errors import UserError
from funicular.schemas.settings import Settings
from funicular.schemas.settings.models import RoleSettings
from support.models import create_request, open_student

API_KEY = "sk-a1b2c3"


async def get_error_message(spec, **settings):
    """Return the message of the `UserError` that opening `spec` and sending one request must raise."""
    with pytest.raises(UserError) as error_info:
        async with open_student(spec, **settings) as model:
            await model.complete(create_request())
    return str(error_info.value)


async def test_invalid_spec_reports_its_cause():
    with SimulatedServer() as server, SimulatedServer(model="another") as other_server:
        assert "no model 'typo'. It serves simulated" in await get_error_message(f"{server.url}#typo")
        assert "usually ends in /v1" in await get_error_message(f"{server.url}/wrong")
        assert "not an OpenAI-compatible API" in await get_error_message(f"{server.url}/wrong#simulated")
        assert "must serve one model" in await get_error_message(f"{server.url},{other_server.url}")
        server.model_names.append("second")
        assert "simulated, second" in await get_error_message(server.url)
    assert "cannot be reached" in await get_error_message(server.url)
    assert "student: 'htp://" in await get_error_message(server.url.replace("http", "htp"))
    assert "not a server's URL" in await get_error_message("http://127.0.0.1:port/v1")


@pytest.mark.parametrize("path", ["", "/", "/v1/", "/v1/chat/completions", "/v1#org/name"])
async def test_common_url_variants_are_accepted(path):
    with SimulatedServer(model="org/name") as server:
        server.adapters["left-from-an-earlier-run"] = "somewhere"
        async with open_student(server.url.removesuffix("/v1") + path) as model:
            assert model.name == "org/name"


async def test_api_key_is_sent_only_to_server_of_role_that_sets_it(monkeypatch):
    monkeypatch.setenv("TEACHER_KEY", API_KEY)
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    with SimulatedServer(key=API_KEY) as teacher_server, SimulatedServer() as judge_server:
        teacher = RoleSettings(model=teacher_server.url, api_key_env="TEACHER_KEY")
        async with ModelManager(Settings(teacher=teacher, judge=RoleSettings(model=judge_server.url))) as models:
            for role in ("solver", "judge"):
                await (await models.open_model(role)).complete(create_request())
    assert teacher_server.authorization_headers == {f"Bearer {API_KEY}"}
    assert judge_server.authorization_headers == {None}


async def test_api_key_is_shared_by_roles_with_same_spec(monkeypatch):
    monkeypatch.setenv("TEACHER_KEY", API_KEY)
    with SimulatedServer(key=API_KEY) as server:
        teacher = RoleSettings(model=server.url, api_key_env="TEACHER_KEY")
        async with ModelManager(Settings(student=RoleSettings(model=server.url), teacher=teacher)) as models:
            assert await (await models.open_model("student")).complete(create_request())


async def test_openai_api_key_is_sent_to_openai_base_url(monkeypatch):
    with SimulatedServer(key=API_KEY) as server:
        monkeypatch.setenv("OPENAI_API_KEY", API_KEY)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        async with open_student(server.url) as model:
            assert await model.complete(create_request())


async def test_missing_or_invalid_api_key_is_reported_without_revealing_it(monkeypatch):
    with SimulatedServer(key="another") as server:
        assert "api_key_env" in await get_error_message(server.url)
        assert "is not set" in await get_error_message(server.url, api_key_env="TEACHER_KEY")
        monkeypatch.setenv("TEACHER_KEY", API_KEY)
        message = await get_error_message(server.url, api_key_env="TEACHER_KEY")
        assert "check the key" in message and API_KEY not in message
        monkeypatch.setenv("TEACHER_KEY", f"{API_KEY}\nX-Other: 1")
        assert API_KEY not in await get_error_message(server.url, api_key_env="TEACHER_KEY")


async def test_redirect_is_not_followed(server):
    with SimulatedServer() as target_server:
        headers = {"Location": f"{target_server.url}/chat/completions"}
        server.intercept = lambda _: web.Response(status=307, headers=headers)
        assert "redirects" in await get_error_message(server.url)
    assert target_server.request_count == 0


@pytest.mark.parametrize(
    "settings",
    [
        {"model": f"http://me:{API_KEY}@localhost/v1"},
        {"model": f"http://localhost/v1?key={API_KEY}"},
        {"api_key_env": API_KEY},
    ],
)
def test_settings_that_contain_a_secret_are_rejected(settings):
    with pytest.raises(UserError) as error_info:
        RoleSettings(**settings)
    assert API_KEY not in str(error_info.value)
