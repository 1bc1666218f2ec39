"""Tiny random chat models, and reference results from transformers. Imported only in the model runtime."""

from pathlib import Path

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file
from tokenizers import ByteLevelBPETokenizer, Tokenizer, models, pre_tokenizers
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoTokenizer,
    LlamaConfig,
    LlamaForCausalLM,
    PreTrainedTokenizerFast,
)

# Tiny models run fastest on one thread. Every test that uses torch creates its model with this module first.
torch.set_num_threads(1)

TINY_CHAT_TEMPLATE = "{% for m in messages %}<{{ m.role }}> {{ m.content }} <end> {% endfor %}<assistant>"
_TINY_VOCABULARY = ["<end>", "<user>", "<assistant>", "<system>", *(f"w{number}" for number in range(94))]
_TRAINABLE_CHAT_TEMPLATE = (
    "{% for turn in messages %}<{{ turn.role }}>{{ turn.content }}<end>{% endfor %}"
    "{% if add_generation_prompt %}<assistant>{% endif %}"
)


def save_trainable_model(directory, words, phrases):
    """Save a random Llama whose tokenizer is trained on `words` and has one token for each of `phrases`."""
    bpe_tokenizer = ByteLevelBPETokenizer()
    special_tokens = ["<pad>", "<end>", "<system>", "<user>", "<assistant>"]
    corpus = [" ".join(words), "Count the ? The answer is 7."]
    bpe_tokenizer.train_from_iterator(corpus, 1000, min_frequency=1, special_tokens=special_tokens, show_progress=False)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=bpe_tokenizer._tokenizer,
        eos_token="<end>",
        pad_token="<pad>",
        chat_template=_TRAINABLE_CHAT_TEMPLATE,
    )
    tokenizer.add_tokens(list(phrases))
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = LlamaConfig(vocab_size=len(tokenizer), pad_token_id=0, eos_token_id=1, bos_token_id=None, **sizes)
    LlamaForCausalLM(config).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(directory)


def create_tiny_tokenizer(template=TINY_CHAT_TEMPLATE):
    tokenizer = Tokenizer(
        models.WordLevel({word: index for index, word in enumerate(_TINY_VOCABULARY)}, unk_token="w0")
    )
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.add_tokens(["<think>", "</think>"])
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>", chat_template=template)


def create_tiny_model(model_type="llama", seed=0, **options):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "max_position_embeddings": 512}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8}
    tokens = {"vocab_size": 100, "eos_token_id": 0, "pad_token_id": 0, "bos_token_id": None}
    config = AutoConfig.for_model(model_type, **(sizes | heads | tokens | {"initializer_range": 0.3} | options))
    return AutoModelForCausalLM.from_config(config).eval()


def save_tiny_model(directory):
    create_tiny_model().save_pretrained(directory)
    create_tiny_tokenizer().save_pretrained(directory)


def save_random_adapter(base_model, directory):
    config = LoraConfig(target_modules="all-linear", init_lora_weights=False)
    get_peft_model(AutoModelForCausalLM.from_pretrained(base_model), config).save_pretrained(directory)


def generate_greedy_texts(base_model, requests, adapter=None):
    """Return the text that transformers' `generate` produces for each of `requests`, without its reasoning."""
    model = AutoModelForCausalLM.from_pretrained(base_model, dtype=torch.float32, local_files_only=True)
    model = PeftModel.from_pretrained(model, adapter) if adapter else model
    tokenizer, texts = AutoTokenizer.from_pretrained(base_model, local_files_only=True), []
    for request in requests:
        messages = [{"role": "user", "content": request.messages[0].content}]
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt").input_ids
        output = model.generate(input_ids=prompt, do_sample=False, max_new_tokens=request.max_tokens)
        text = tokenizer.decode(output[0, prompt.shape[1] :], skip_special_tokens=True)
        texts.append(text.rpartition("</think> ")[2])
    return texts


def read_weights(directory):
    """Return all saved weights as one numpy array."""
    (path,) = Path(directory).glob("*.safetensors")
    return torch.cat([tensor.flatten().float() for _, tensor in sorted(load_file(path).items())]).numpy()
