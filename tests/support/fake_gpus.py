"""A fake `nvidia-smi`."""

import os


def install_fake_nvidia_smi(directory, monkeypatch, memory_mib, driver_version="580.65.06"):
    """Put a program on PATH that lists one GPU for each value in `memory_mib`."""
    rows = [f"{index}, GPU-{index}abc, {mib}, {mib}, {driver_version}, Fake" for index, mib in enumerate(memory_mib)]
    commands = [f"echo '{row}'" for row in rows] or ["echo 'No devices were found'", "exit 6"]
    path = directory / "nvidia-smi"
    path.write_text("\n".join(["#!/bin/sh", *commands, ""]))
    path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{directory}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
