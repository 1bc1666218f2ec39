import pytest

from funicular.infra.models.manager import build_backend_config
from funicular.infra.models.vllm.backend import VllmBackend
from funicular.schemas.model_spec import ModelSpec
from funicular.schemas.settings import RoleSettings, Settings


@pytest.mark.parametrize(("student_length", "teacher_length"), [(4096, 32_768), (32_768, 4096)])
async def test_shortest_context_length_does_not_limit_the_other_roles(tmp_path, student_length, teacher_length):
    settings = Settings(
        home=str(tmp_path),
        student=RoleSettings(model="vllm:org/model", context_length=student_length),
        teacher=RoleSettings(model="vllm:org/model", context_length=teacher_length),
    )
    backend = VllmBackend(build_backend_config(settings, ModelSpec.from_text("vllm:org/model")))
    await backend.close()
    assert backend._client._endpoints[0]._options.context_length == 32_768
