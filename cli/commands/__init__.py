"""One module per subcommand. Each defines `add_arguments(parser)`, and `main(args)`, which returns the exit code."""
