"""SQL queries on the lake, one module per subject."""
