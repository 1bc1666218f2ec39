"""The built-in tasks in discrete mathematics."""
