"""The built-in tasks in algebra."""
