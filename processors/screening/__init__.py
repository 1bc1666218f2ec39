"""Reject duplicates, excess instances of one template, and copies of holdouts."""

from .screen import Screen
from .tokens import NORMAL_FORM_VERSION

__all__ = ["NORMAL_FORM_VERSION", "Screen"]
