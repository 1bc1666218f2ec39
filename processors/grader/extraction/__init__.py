"""Extraction of the final answer from a response, as text. The entry point is `extractor.extract_answer`."""
