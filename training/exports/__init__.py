"""Training sets exported from one version of the `problems` table. Start at `exporter.export_dataset`."""
