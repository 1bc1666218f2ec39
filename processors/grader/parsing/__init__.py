"""Parsing of an answer's text into typed values and expression trees."""
