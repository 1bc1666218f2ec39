"""The logic of each stage, with no dependency on Kafka, Delta or HTTP."""
