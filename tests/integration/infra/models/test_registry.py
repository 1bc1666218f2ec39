"""A new backend needs one module and two registration lines. Backends are imported only when a spec selects them."""

import shutil
import subprocess
import sys
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).parents[4]

REQUEST_SCRIPT = """
import asyncio
from funicular.infra.models import ModelManager
from funicular.schemas.protocols import CompletionRequest, Message
from funicular.schemas.settings import RoleSettings, Settings

async def main():
    async with ModelManager(Settings(student=RoleSettings(model="echo:demo"))) as models:
        model = await models.open_model("student")
        completions = await model.complete(CompletionRequest(messages=(Message("user", "hello"),), seed=0, n=2))
        print(model.name, *(completion.text for completion in completions))

asyncio.run(main())
"""

# The model libraries are not installed here, so `sys.modules` could not reveal an optional import of one. This script
# records import attempts instead.
IMPORT_SCRIPT = """
import importlib, sys

class ImportRecorder:
    def find_spec(self, name, path, target=None):
        print(name)

sys.meta_path.insert(0, ImportRecorder())
for module_name in sys.argv[1:]:
    importlib.import_module(module_name)
"""


def insert_line(path, preceding_text, new_line):
    source = path.read_text()
    assert source.count(preceding_text) == 1
    path.write_text(source.replace(preceding_text, f"{preceding_text}\n    {new_line}"))


def record_imports(*module_names):
    return set(subprocess.check_output([sys.executable, "-c", IMPORT_SCRIPT, *module_names], text=True).split())


def test_backend_is_added_with_one_file_and_two_lines(tmp_path):
    for package in ("infra", "schemas"):
        shutil.copytree(REPOSITORY_ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(REPOSITORY_ROOT / "tests/support/echo_backend.py", tmp_path / "infra/models/echo.py")
    insert_line(
        tmp_path / "schemas/model_spec.py", 'BackendTraits(prefix="vllm:")', 'ECHO = BackendTraits(prefix="echo:")'
    )
    insert_line(tmp_path / "infra/models/registry.py", "_BACKEND_CLASSES = {", 'BackendKind.ECHO: ".echo:EchoBackend",')

    # The launcher makes the source tree that contains it importable as `funicular`.
    (tmp_path / "infra/send_request.py").write_text(REQUEST_SCRIPT)
    command = [sys.executable, "-P", tmp_path / "infra/runtime/launcher.py", "funicular.infra.send_request"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "demo hello hello\n"


def test_backends_are_imported_lazily():
    imported_modules = record_imports("funicular.infra.models")
    assert "funicular.infra.models.registry" in imported_modules
    assert not imported_modules & {f"funicular.infra.models.{package}" for package in ("local", "remote", "vllm")}


def test_backends_do_not_import_model_libraries_in_parent_process():
    backend_modules = [f"funicular.infra.models.{package}.backend" for package in ("local", "remote", "vllm")]
    imported_modules = record_imports(*backend_modules)
    assert imported_modules >= set(backend_modules)
    assert not imported_modules & {
        "torch",
        "transformers",
        "peft",
        "huggingface_hub",
        "funicular.infra.models.local.engine",
    }
