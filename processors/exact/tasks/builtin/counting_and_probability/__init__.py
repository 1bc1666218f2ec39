"""The built-in tasks in counting and probability."""
