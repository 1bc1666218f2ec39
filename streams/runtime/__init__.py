"""Runs stages on Kafka: the worker process, its shared services, and at-least-once event delivery."""
