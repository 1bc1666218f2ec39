"""The code that imports torch. It runs in the model runtime, and is called through `training.runtime`."""
