"""The built-in tasks in intermediate algebra."""
