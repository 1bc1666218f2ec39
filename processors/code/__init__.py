"""Code problems: extracts the program from a response, grades it, and validates a problem's tests."""

from .extraction import extract_program
from .grading import grade_code_response, run_tests
from .suite_validation import check_tests

__all__ = ["check_tests", "extract_program", "grade_code_response", "run_tests"]
