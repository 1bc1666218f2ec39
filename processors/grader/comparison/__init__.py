"""Comparison of an answer with its reference. The entry point is `text_comparison.compare_texts`."""
