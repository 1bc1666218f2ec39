"""The registry of built-in and plug-in agents, and the dispatch of requests to them."""
