"""The built-in agents, one per module. `registry.py` lists them."""
