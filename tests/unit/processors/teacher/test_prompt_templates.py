import pytest

from funicular.processors.teacher.prompt_templates import BUILTIN_DIRECTORY, PromptTemplates
from funicular.schemas.errors import UserError


def test_builtin_directory_is_a_valid_override_directory():
    assert PromptTemplates(str(BUILTIN_DIRECTORY))["strategies/inverse"]


@pytest.mark.parametrize(
    ("file_name", "content", "message"),
    [
        ("reduce.txt", b"x", "replaces no prompt"),
        ("solve_math.txt", b"No statement", "same slots"),
        ("solve_math.txt", b"{{statement}} {{reference}}", "same slots"),
        ("rank.txt", b"\xff", "UTF-8"),
        ("rank.md", b"x", "no .txt files"),
    ],
)
def test_invalid_override_directory_raises_user_error(file_name, content, message, tmp_path):
    (tmp_path / file_name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        PromptTemplates(str(tmp_path))
