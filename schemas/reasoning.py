"""The tags that enclose a model's reasoning within a response."""

THINK_START_TAG = "<think>"
THINK_END_TAG = "</think>"
