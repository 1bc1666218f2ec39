"""Convert the records of seed, holdout and evaluation files to problems. `infra.readers` reads the files."""
