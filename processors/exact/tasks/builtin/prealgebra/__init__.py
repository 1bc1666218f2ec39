"""The built-in tasks in prealgebra."""
