"""The event handlers, one module per stage. `topology.py` connects them to topics."""
