"""Measures the CPU time of process trees."""

import os

import psutil


def get_cpu_seconds(pid=None):
    """Return the CPU time of the process `pid`, by default this one, and of its running and exited descendants."""
    root = psutil.Process(pid)
    return sum(sum(process.cpu_times()[:4]) for process in (root, *root.children(recursive=True)))


def get_exited_children_cpu_seconds():
    return sum(os.times()[2:4])
