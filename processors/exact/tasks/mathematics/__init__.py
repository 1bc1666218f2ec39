"""Mathematics that the built-in tasks of several subjects share."""
