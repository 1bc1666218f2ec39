"""The inference engine of the transformers backend. It runs in a worker process in the model runtime."""
