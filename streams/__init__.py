"""The streaming pipeline. Start with `topology.py`, which declares every stage and its topics."""
