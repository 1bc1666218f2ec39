"""The parts of model_runtime.py that need torch: random weights, and plain transformers and TRL as baselines."""

import gc
import time
from contextlib import contextmanager
from importlib.resources import files
from random import Random

import datasets
import huggingface_hub.constants
import msgspec
import torch
import trl
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast, PrinterCallback, Qwen3Config

from funicular.training.trainers import value_network
from funicular.training.trainers.loading import get_device, load_frozen_model, load_tokenizer, load_trainable_model
from funicular.training.trainers.training_loop import ProgressCallback

QWEN3_8B_SHAPE = {
    "vocab_size": 151_936,
    "hidden_size": 4096,
    "intermediate_size": 12_288,
    "num_hidden_layers": 36,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "max_position_embeddings": 40_960,
}


def save_random_qwen3(directory, words):
    """Save random weights with Qwen3's chat template, and a tokenizer that has one token for each of `words`."""
    bpe_tokenizer = ByteLevelBPETokenizer()
    special_tokens = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    bpe_tokenizer.train_from_iterator([" ".join(words * 3)], special_tokens=special_tokens, show_progress=False)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=bpe_tokenizer._tokenizer,
        eos_token="<|im_end|>",
        pad_token="<|endoftext|>",
        chat_template=(files("trl") / "chat_templates" / "qwen3.jinja").read_text(),
    )
    tokenizer.add_tokens(["<think>", "</think>"])
    tokenizer.save_pretrained(directory)
    config = Qwen3Config(eos_token_id=tokenizer.eos_token_id, pad_token_id=tokenizer.pad_token_id, **QWEN3_8B_SHAPE)
    with torch.device(get_device()):
        AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(directory)


@contextmanager
def measure_peak_memory():
    """Yield a dict of metrics, to which the peak GPU memory is added on exit."""
    metrics, has_gpu = {}, torch.cuda.is_available()
    gc.collect()
    if has_gpu:
        torch.cuda.reset_peak_memory_stats()
    try:
        yield metrics
    except torch.OutOfMemoryError:
        metrics["error"] = "out of memory"
    if has_gpu:
        metrics["peak_memory_gib"] = round(torch.cuda.max_memory_allocated() / 2**30, 1)


def measure_generate(source, prompts, max_tokens):
    tokenizer = load_tokenizer(source.weights)
    tokenizer.padding_side = "left"
    with measure_peak_memory() as metrics:
        model = load_frozen_model(source.weights)
        chats = [msgspec.to_builtins(list(prompt)) for prompt in prompts]
        inputs = tokenizer.apply_chat_template(chats, add_generation_prompt=True, padding=True, return_tensors="pt")
        sampling = {"do_sample": True, "temperature": source.profile.temperature, "top_p": source.profile.top_p}
        sampling["top_k"] = source.profile.top_k or 0
        model.generate(**inputs.to(model.device), max_new_tokens=8, **sampling)
        start_time = time.monotonic()
        output = model.generate(**inputs, max_new_tokens=max_tokens, **sampling)
        token_count = int((output[:, inputs.input_ids.shape[1] :] != tokenizer.pad_token_id).sum())
        metrics["tokens_per_s"] = round(token_count / (time.monotonic() - start_time))
    return metrics


def measure_sft(source, examples, settings, directory):
    records = [
        {
            "prompt": msgspec.to_builtins(list(example.prompt)),
            "completion": [{"role": "assistant", "content": f"<think>{example.reasoning}</think>{example.completion}"}],
        }
        for example in examples
    ]
    config = trl.SFTConfig(**build_arguments(settings, directory), max_length=None)
    return measure_trainer(trl.SFTTrainer, source, settings, records, args=config)


def measure_grpo(source, prompts, max_tokens, settings, directory):
    def sample_rewards(completions, **_):
        return [Random(position).random() for position in range(len(completions))]

    records = [{"prompt": msgspec.to_builtins(list(prompt))} for prompt in prompts]
    arguments = build_arguments(settings, directory)
    config = trl.GRPOConfig(**arguments, num_generations=settings.generations, max_completion_length=max_tokens)
    return measure_trainer(trl.GRPOTrainer, source, settings, records, args=config, reward_funcs=sample_rewards)


def build_arguments(settings, directory):
    """Return the batch sizes of `settings`. The other performance options have TRL's defaults."""
    return {
        "output_dir": str(directory),
        "num_train_epochs": 1,
        "per_device_train_batch_size": settings.device_rows,
        "gradient_accumulation_steps": settings.step_rows // settings.device_rows,
        "use_cpu": not torch.cuda.is_available(),
        "logging_steps": 1,
        "save_strategy": "no",
        "report_to": "none",
        "disable_tqdm": True,
    }


def measure_trainer(trainer_type, source, settings, records, **options):
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    with measure_peak_memory() as metrics:
        model = load_trainable_model(source.weights, settings.lora_rank if settings.lora else None, is_sharded=False)
        dataset, progress = datasets.Dataset.from_list(records), ProgressCallback()
        trainer = trainer_type(model, train_dataset=dataset, callbacks=[progress], **options)
        trainer.remove_callback(PrinterCallback)
        trainer.train()
        metrics |= progress.compute_metrics(trainer.state.log_history)
    return metrics


def measure_scorer(source, prompts, directory):
    """Fit a scorer, and time predictions one prompt at a time, as a run makes them."""
    pass_rates, root_ids = [index % 2.0 for index in range(len(prompts))], list(map(str, range(len(prompts))))
    with measure_peak_memory() as metrics:
        value_network.fit_scorer(source, prompts, pass_rates, root_ids, directory)
        value_network.predict_pass_rates(str(directory), prompts[:1])
        start_time = time.monotonic()
        for prompt in prompts:
            value_network.predict_pass_rates(str(directory), [prompt])
        metrics["prompts_per_s"] = round(len(prompts) / (time.monotonic() - start_time), 1)
    return metrics
