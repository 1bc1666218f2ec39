"""Terminal output: logs, progress, status reports and run summaries."""
