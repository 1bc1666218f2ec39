import pytest

from funicular.schemas.model_spec import BackendKind, ModelSpec, ServerSpec
from funicular.schemas.settings import RoleSettings


@pytest.mark.parametrize(
    ("text", "kind", "model_name", "server_count"),
    [
        ("http://localhost:8000/v1", BackendKind.SERVER, "", 1),
        ("https://localhost/v1#org/name", BackendKind.SERVER, "org/name", 1),
        ("http://localhost:1#name,http://localhost:2#name", BackendKind.SERVER, "name", 2),
        ("vllm:org/name", BackendKind.VLLM, "org/name", 1),
        ("org/name", BackendKind.TRANSFORMERS, "org/name", 1),
        ("run:1,final#2", BackendKind.TRANSFORMERS, "run:1,final#2", 1),
    ],
)
def test_spec_selects_backend_and_model(text, kind, model_name, server_count):
    spec = ModelSpec.from_text(text)
    assert (spec.text, spec.kind, spec.model_name, spec.server_count) == (text, kind, model_name, server_count)


def test_server_without_model_name_takes_last_name_in_list():
    spec = ModelSpec.from_text("http://localhost:1#first, http://localhost:2#last, http://localhost:3")
    assert spec.servers == (
        ServerSpec("http://localhost:1", "first"),
        ServerSpec("http://localhost:2", "last"),
        ServerSpec("http://localhost:3", "last"),
    )


@pytest.mark.parametrize(
    ("text", "requires_prices", "can_abandon_requests"),
    [("http://localhost/v1", True, False), ("vllm:org/name", False, False), ("org/name", False, True)],
)
def test_traits_depend_on_backend(text, requires_prices, can_abandon_requests):
    spec = RoleSettings(model=text).spec
    assert (spec.requires_prices, spec.can_abandon_requests) == (requires_prices, can_abandon_requests)


def test_role_without_model_has_no_spec():
    assert RoleSettings().spec is None
