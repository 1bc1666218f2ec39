"""The baselines of generation.py. Imported only in the model runtime."""

import torch
from generation_timing import SAMPLES_PER_QUESTION, TEMPERATURE, measure_token_rates
from transformers import AutoModelForCausalLM, AutoTokenizer, ContinuousBatchingConfig, GenerationConfig

from funicular.infra.models.local.engine.loading import load_pretrained, resolve_dtype


def measure_baselines(questions, args):
    results = {}
    torch.set_num_threads(args.cores)
    torch.manual_seed(0)
    tokenizer = load_pretrained(AutoTokenizer, args.model, padding_side="left")
    on_gpu = torch.cuda.is_available()
    model = load_pretrained(AutoModelForCausalLM, args.model, dtype=resolve_dtype("auto", on_gpu))
    model = model.to("cuda" if on_gpu else "cpu")
    eos_token = tokenizer.eos_token_id
    sampling = {"do_sample": True, "temperature": TEMPERATURE, "top_p": args.top_p, "top_k": 0}
    special_tokens = {"eos_token_id": eos_token, "pad_token_id": eos_token}
    config = GenerationConfig(max_new_tokens=args.max_tokens, **sampling, **special_tokens)
    chats = [[{"role": "user", "content": text}] for text in questions for _ in range(SAMPLES_PER_QUESTION)]

    def run_static_batch(batch, config):
        """Return the number of tokens generated for each chat in `batch`, without padding."""
        inputs = tokenizer.apply_chat_template(batch, add_generation_prompt=True, padding=True, return_tensors="pt")
        output = model.generate(**inputs.to(model.device), generation_config=config)
        rows = output[:, inputs.input_ids.shape[1] :].tolist()
        return [row.index(eos_token) + 1 if eos_token in row else len(row) for row in rows]

    run_static_batch(chats[-2:], GenerationConfig(max_new_tokens=4, **sampling, **special_tokens))  # warm-up
    for batch_size in args.batch_sizes:
        with measure_token_rates(f"generate, batches of {batch_size}", results) as token_counts:
            while len(token_counts) < args.baseline_sequences:
                token_counts += run_static_batch(chats[len(token_counts) : len(token_counts) + batch_size], config)
    if args.generate_batch:
        prompts = tokenizer.apply_chat_template(chats[: args.baseline_sequences], add_generation_prompt=True).input_ids
        batching_config = ContinuousBatchingConfig(num_blocks=256, max_batch_tokens=512)
        with measure_token_rates("generate_batch", results) as token_counts:
            outputs = model.generate_batch(prompts, config, batching_config)
            token_counts += [len(output.generated_tokens) for output in outputs.values()]
    return results
