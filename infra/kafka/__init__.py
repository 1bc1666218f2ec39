"""The embedded Kafka broker, and a blocking client for topics, offsets and records."""
