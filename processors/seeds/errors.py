"""The exception that skips one row of a seed file."""


class UnusableRowError(Exception):
    """A row cannot be converted to a problem. The message becomes the `cause` of a `BadRow`."""
