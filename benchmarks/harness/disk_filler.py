"""Fills a small file system while other processes write to it."""

import errno
import os
import shutil

_MIN_CHUNK_BYTES = 4096


def fill_file_system(filler_path):
    """Extend `filler_path` until its file system returns ENOSPC for a single block.

    A failed `fallocate` on tmpfs releases everything that it allocated, so one call for all the free space has no
    effect if another process writes meanwhile. Each call therefore requests half of the free space.
    """
    with filler_path.open("ab") as file:
        while True:
            chunk_bytes = max(shutil.disk_usage(filler_path).free // 2, _MIN_CHUNK_BYTES)
            try:
                os.posix_fallocate(file.fileno(), filler_path.stat().st_size, chunk_bytes)
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
                if chunk_bytes == _MIN_CHUNK_BYTES:
                    return
