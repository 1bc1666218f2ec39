"""Downloads Apache Kafka's jars by their Maven coordinates into the user's cache directory."""

import logging
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from platformdirs import user_cache_path

from ...schemas.errors import ServiceUnavailableError
from ...schemas.text import compute_hash
from ..files import create_directory_atomically
from ..locks import lock_file

KAFKA_VERSION = "4.3.2"
BROKER_ARTIFACTS = (f"org.apache.kafka:kafka_2.13:{KAFKA_VERSION}", "org.slf4j:slf4j-simple:1.7.36")

log = logging.getLogger(__name__)


def prepare_classpath(coordinates: tuple[str, ...] = BROKER_ARTIFACTS) -> str:
    """Return a Java class path with the artifacts at `coordinates` and their dependencies, downloading them once."""
    cache_directory = user_cache_path("funicular", ensure_exists=True)
    jar_directory = cache_directory / f"jars-{compute_hash(*coordinates)[:12]}"
    with lock_file(cache_directory / "jars.lock"):
        if not jar_directory.is_dir():
            log.info("Fetching Apache Kafka %s (once, about 45 MB)", KAFKA_VERSION)
            with (
                create_directory_atomically(jar_directory, cache_directory / "jars.tmp") as output_directory,
                tempfile.TemporaryDirectory(dir=output_directory) as repository_directory,
            ):
                _download_jars(coordinates, Path(repository_directory), output_directory)
    return str(jar_directory / "*")


def _download_jars(coordinates: tuple[str, ...], repository_directory: Path, output_directory: Path) -> None:
    from jgo.maven import MavenContext

    maven = MavenContext(repo_cache=repository_directory, timeout=120)
    artifacts = {}
    try:
        # Resolve each coordinate separately. Resolved together, each would override the others' dependency versions.
        for coordinate in coordinates:
            root_dependencies, transitive_dependencies = maven.resolver.resolve([maven.create_dependency(coordinate)])
            runtime_dependencies = [
                dependency for dependency in transitive_dependencies if dependency.scope in ("compile", "runtime")
            ]
            for dependency in (*root_dependencies, *runtime_dependencies):
                artifacts.setdefault(dependency.artifact.artifactId, dependency.artifact)
        with ThreadPoolExecutor(8) as pool:
            for jar_path in pool.map(lambda artifact: artifact.resolve(), artifacts.values()):
                shutil.copy(jar_path, output_directory)
    except (OSError, RuntimeError) as error:
        raise ServiceUnavailableError(
            f"could not fetch Apache Kafka from Maven Central: {error}. Check the network, or use --kafka HOSTS"
        ) from error
