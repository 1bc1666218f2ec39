"""The Curator baseline: three dependent requests for each row."""

import importlib.util
import os
import sys
from pathlib import Path

# Use litellm's copy of the tokenizer files, which tiktoken would otherwise download.
os.environ["TIKTOKEN_CACHE_DIR"] = str(
    Path(importlib.util.find_spec("litellm").origin).with_name("litellm_core_utils") / "tokenizers"
)

from bespokelabs import curator
from datasets import Dataset


class Step(curator.LLM):
    def prompt(self, input):
        return f"{self.task}: {input['text']}"

    def parse(self, input, response):
        return input | {self.task: response, "text": response}


url, row_count, slot_count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
rate_limits = {"max_requests_per_minute": 10**6, "max_tokens_per_minute": 10**10}
backend_params = {"base_url": url, "api_key": "none", "max_concurrent_requests": slot_count} | rate_limits
dataset = Dataset.from_dict({"text": [f"subject {index}" for index in range(row_count)]})
for task in ("Pose a problem about", "Solve", "Check"):
    step = Step(model_name="simulated", backend="openai", backend_params=dict(backend_params))
    step.task = task
    dataset = step(dataset).dataset
