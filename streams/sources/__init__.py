"""The inputs of STEER: new seeds, problems to retest, and stored parents."""
