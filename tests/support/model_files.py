"""Writes the files that describe a model, without weights."""

import json

CHATML_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
CHATML_TOKENS = ("<|endoftext|>", "<|im_start|>", "<|im_end|>")


def write_model_files(
    directory, template=CHATML_TEMPLATE, tokens=CHATML_TOKENS, eos_tokens=("<|im_end|>",), **sampling
):
    """Write a model with a context of 40,960 tokens, whose special `tokens` have the ids 0, 1 and so on."""
    files = {
        "config.json": {"max_position_embeddings": 40_960},
        "generation_config.json": {"eos_token_id": [tokens.index(token) for token in eos_tokens], **sampling},
        "tokenizer_config.json": {"chat_template": template, "bos_token": "", "eos_token": eos_tokens[0]},
        "tokenizer.json": {"added_tokens": [{"id": index, "content": token} for index, token in enumerate(tokens)]},
    }
    directory.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (directory / name).write_text(json.dumps(content))
    return str(directory)
