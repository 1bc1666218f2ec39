"""The Delta Lake tables: the client, the writer, maintenance operations, and all SQL."""

from .client import PROBLEM_TABLES, TABLES, Lake
from .sql import build_in_condition, quote_literal

__all__ = ["PROBLEM_TABLES", "TABLES", "Lake", "build_in_condition", "quote_literal"]
