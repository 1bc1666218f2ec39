import pytest

from funicular.infra.files import create_directory_atomically, write_atomically


def test_file_is_replaced_only_when_block_exits(tmp_path):
    path = tmp_path / ("n" * 255)
    path.write_bytes(b"old")
    with write_atomically(path) as file:
        file.write(b"new")
        file.seek(0)
        assert (file.read(), path.read_bytes()) == (b"new", b"old")
    assert path.read_bytes() == b"new"
    assert list(tmp_path.iterdir()) == [path]


def test_interrupted_write_keeps_old_file_and_removes_temporary_file(tmp_path):
    path = tmp_path / "data"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as file:
        file.write(b"partial")
        raise KeyboardInterrupt
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_concurrent_writers_use_separate_temporary_files(tmp_path):
    path = tmp_path / "new directory" / "data"
    with write_atomically(path) as outer_file, write_atomically(path) as inner_file:
        outer_file.write(b"outer")
        inner_file.write(b"inner, and longer")
    assert path.read_bytes() == b"outer"


def test_fixed_temporary_path_overwrites_stale_file(tmp_path):
    path, temporary_path = tmp_path / "data", tmp_path / "data.tmp"
    temporary_path.write_bytes(b"left by a killed writer")
    with write_atomically(path, temporary_path) as file:
        file.write(b"new")
    assert path.read_bytes() == b"new"
    assert not temporary_path.exists()


def test_directory_appears_complete_and_without_stale_files(tmp_path):
    path, temporary_path = tmp_path / "jars", tmp_path / "jars.tmp"
    (temporary_path / "stale").mkdir(parents=True)
    with create_directory_atomically(path, temporary_path) as directory:
        (directory / "new").touch()
        assert not path.exists()
    assert sorted(tmp_path.rglob("*")) == [path, path / "new"]


def test_failed_directory_creation_leaves_nothing(tmp_path):
    with pytest.raises(ConnectionError), create_directory_atomically(tmp_path / "jars") as directory:
        (directory / "partial").touch()
        raise ConnectionError
    assert not list(tmp_path.iterdir())
