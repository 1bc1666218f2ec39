"""The build hook of `funicular-client`: maps the repository's source files into the sdist and the wheel."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface  # pyright: ignore[reportMissingImports]

VERIFIERS_PLUGIN = "funicular_feed.py"
SOURCE_PATTERNS = (
    "client/*.py",
    "infra/__init__.py",
    "infra/files.py",
    "infra/locks.py",
    "infra/processes/*.py",
    "infra/sandbox/**/*.py",
    "infra/sandbox/**/*.wit",
    "processors/__init__.py",
    "processors/code/**/*.py",
    "processors/grader/**/*.py",
    "processors/text/**/*.py",
    "schemas/**/*.py",
)


class SourceHook(BuildHookInterface):
    """Adds the files that match `SOURCE_PATTERNS` to the build, under the package `funicular`."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        project_directory = Path(self.root)
        is_sdist = (project_directory / "PKG-INFO").exists()
        source_root = project_directory / "funicular" if is_sdist else project_directory.parent
        for pattern in SOURCE_PATTERNS:
            paths = [path for path in source_root.glob(pattern) if path.name != "hatch_build.py"]
            if not paths:
                raise FileNotFoundError(f"no file matches {source_root / pattern}: build from a complete checkout")
            for path in paths:
                build_data["force_include"][str(path)] = f"funicular/{path.relative_to(source_root).as_posix()}"
        if self.target_name == "wheel":  # verifiers imports a plug-in only by a top-level name
            build_data["force_include"][str(source_root / "client" / VERIFIERS_PLUGIN)] = VERIFIERS_PLUGIN
