"""Worker caches. Each can be rebuilt from Kafka and the lake."""
