"""Supervision of child processes. It ships in the client wheel, so it uses only the Python 3.11 standard library."""
