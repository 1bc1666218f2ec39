"""Events, table schemas and settings. This package imports no other Funicular package."""
