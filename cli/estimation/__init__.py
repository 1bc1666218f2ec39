"""The sample run of `funicular estimate`, and its report."""
