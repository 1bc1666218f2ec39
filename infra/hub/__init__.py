"""Data sets on the Hugging Face hub. Only `download` and `upload` import huggingface_hub, in their own virtualenv."""
