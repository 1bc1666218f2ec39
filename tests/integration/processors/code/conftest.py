from support.sandbox import sandbox  # noqa: F401
