"""Lag, model server health, Prometheus metrics and probes."""
