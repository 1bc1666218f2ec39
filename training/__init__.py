"""Batch jobs that read the lake: training rounds (`rounds.train`), evaluation and exports."""
