"""The built-in tasks in geometry."""
