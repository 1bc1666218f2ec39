from types import SimpleNamespace

import pytest

from funicular.schemas.model_profile import ModelProfile
from funicular.schemas.protocols import CompletionRequest, Message
from funicular.schemas.settings.models import RoleSettings
from funicular.streams.caches.completion_cache import _build_key
from funicular.streams.runtime.event_context import EventContext

REQUEST = CompletionRequest(messages=(Message("user", "What is 2 + 2?"),), seed=7, n=2, logprobs=True)


def build_key(**fields):
    settings = RoleSettings(**fields)
    model = SimpleNamespace(name="simulated", profile=settings.override_profile(ModelProfile()))
    return _build_key(EventContext("solve", 0), model, settings, REQUEST).decode()


@pytest.mark.parametrize(
    ("fields", "expected_hash"),
    [
        ({}, "733e7bfc19e728e168a615951b538bfe"),
        ({"extra_body": {"top_k": 20}}, "733e7bfc19e728e168a615951b538bfe"),
        (
            {"temperature": 1.0, "top_p": 0.9, "max_tokens": 2048, "thinking_budget": 512},
            "d16a5f36593f598f28a322f079f0d224",
        ),
    ],
)
def test_key_equals_the_key_that_commit_b800055_stored(fields, expected_hash):
    assert build_key(**fields) == f"solve:{expected_hash}"


def test_stop_strings_change_the_key():
    assert build_key(stop=("\n",)) != build_key()
