"""Contest problems, whose programs read standard input and write standard output."""
