"""Simulated models and servers, for tests and benchmarks."""
