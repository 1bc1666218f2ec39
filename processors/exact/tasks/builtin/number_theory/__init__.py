"""The built-in tasks in number theory."""
