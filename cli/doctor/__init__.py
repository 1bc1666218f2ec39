"""The checks of `funicular doctor`. None of them changes stored data."""
