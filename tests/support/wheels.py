"""Writes minimal wheels, so that tests can build environments with no network."""

import zipfile


def write_wheel(directory, name, version, source):
    """Write a wheel with the module `name` and a console script of the same name that calls its `main`."""
    path, metadata_directory = directory / f"{name}-{version}-py3-none-any.whl", f"{name}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{name}.py", source)
        wheel.writestr(f"{metadata_directory}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{metadata_directory}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{metadata_directory}/entry_points.txt", f"[console_scripts]\n{name} = {name}:main\n")
        wheel.writestr(f"{metadata_directory}/RECORD", "")
    return path
