"""The `funicular` command: subcommands, settings, terminal output and the dashboard."""
