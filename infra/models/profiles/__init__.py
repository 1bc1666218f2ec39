"""Reads a `ModelProfile` from a model's files."""
