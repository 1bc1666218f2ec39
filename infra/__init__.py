"""The outside world: Kafka, the lake, model back ends, the sandbox and seed files."""
