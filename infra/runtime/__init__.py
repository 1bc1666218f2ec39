"""Python environments for the libraries that cannot be installed beside Faust, and processes that run in them.

Nothing is re-exported, because `server` and `messages` are imported in environments that lack uv.
"""
