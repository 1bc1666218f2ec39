"""A language model small enough to train in a second."""

from harness.runtime import call_in_runtime

VOCABULARY = "apple boat cloud drum eagle fern grape house iron jam kite lamp moss nest oak pear".split()  # noqa: SIM905


def save_tiny_model(directory, phrases=()):
    """Save a random Llama whose tokenizer has one token for each of `phrases`, and return its directory."""
    return call_in_runtime("harness.torch_models:save_trainable_model", directory, VOCABULARY, phrases)
