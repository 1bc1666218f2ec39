"""Compares the scheduler with transformers' `generate`, on tiny random models of several architectures."""

from collections import Counter
from random import Random

import pytest
import torch

from funicular.infra.models.backend import BackendRequest
from funicular.infra.models.local.engine.chat_format import ChatFormat
from funicular.infra.models.local.engine.decoding import PackedDecoder, SequentialDecoder, create_decoder
from funicular.infra.models.local.engine.kv_cache import BLOCK_SIZE
from funicular.infra.models.local.engine.sampling import SamplingState, sample_tokens
from funicular.infra.models.local.engine.scheduler import Scheduler
from funicular.infra.models.local.engine.torch_internals import pack_linear_layers
from funicular.schemas.protocols import FinishReason, Message
from harness.torch_models import TINY_CHAT_TEMPLATE, create_tiny_model, create_tiny_tokenizer

ARCHITECTURES = [
    ("llama", {}, PackedDecoder),
    ("qwen3", {}, PackedDecoder),
    ("mistral", {"sliding_window": 20}, PackedDecoder),
    ("gemma3_text", {"sliding_window": 20, "layer_types": ["sliding_attention", "full_attention"]}, PackedDecoder),
    ("gpt2", {}, PackedDecoder),
    ("gemma2", {"attn_logit_softcapping": 2.0}, SequentialDecoder),
    ("lfm2", {"layer_types": ["conv", "full_attention"]}, SequentialDecoder),
]


def generate_prompt(word_count, seed):
    return " ".join(f"w{number}" for number in Random(seed).choices(range(94), k=word_count))


def create_request(text, **options):
    defaults = {"seed": 0, "temperature": 0, "max_tokens": 12}
    return BackendRequest(messages=(Message("user", text),), **(defaults | options))


def create_scheduler(model, max_sequences=3, cache_tokens=4096, template=TINY_CHAT_TEMPLATE, cache_dtype=None):
    decoder = create_decoder(model, 1 << 30, cache_tokens, cache_dtype)
    return Scheduler(ChatFormat(create_tiny_tokenizer(template), model), decoder, max_sequences)


def run_requests(scheduler, requests):
    """Return the list of completions for each of `requests`."""
    for request_id, request in enumerate(requests):
        scheduler.submit_request(request_id, request)
    completions_by_id = {}
    while not scheduler.is_idle:
        completions_by_id.update((result.id, result.completions) for result in scheduler.run_step())
    return [completions_by_id.get(request_id) for request_id in range(len(requests))]


def generate_reference(model, request):
    """Return the token count, mean log probability and text that `model.generate` produces for `request`."""
    chat_format = ChatFormat(create_tiny_tokenizer(), model)
    prompt = torch.tensor([chat_format.encode_messages(request.messages)])
    output = model.generate(
        prompt,
        attention_mask=torch.ones_like(prompt),
        do_sample=False,
        max_new_tokens=request.max_tokens,
        suppress_tokens=None,
        output_logits=True,
        return_dict_in_generate=True,
    )
    tokens = output.sequences[0, prompt.shape[1] :].tolist()
    logprobs = [logits[0].log_softmax(-1)[token] for logits, token in zip(output.logits, tokens, strict=True)]
    return len(tokens), pytest.approx(float(sum(logprobs) / len(tokens)), abs=1e-3), chat_format.decode_tokens(tokens)


@pytest.mark.parametrize(
    ("model_type", "options", "decoder_class"), ARCHITECTURES, ids=[name for name, _, _ in ARCHITECTURES]
)
def test_greedy_completions_match_transformers_generate(model_type, options, decoder_class):
    model, prefix = create_tiny_model(model_type, **options), generate_prompt(70, 0)
    prompts = [
        generate_prompt(1, 1),
        prefix,
        generate_prompt(55, 2),
        f"{prefix} {generate_prompt(55, 3)}",
        prefix,
        prefix[:99],
        generate_prompt(61, 4),
    ]
    requests = [
        create_request(prompt, max_tokens=6 + 3 * index, n=1 + index % 2, logprobs=True)
        for index, prompt in enumerate(prompts)
    ]
    expected = [generate_reference(model, request) for request in requests]
    scheduler = create_scheduler(model)
    assert type(scheduler._decoder) is decoder_class
    for completions, (token_count, logprob, text) in zip(run_requests(scheduler, requests), expected, strict=True):
        for completion in completions:
            assert (completion.completion_tokens, completion.logprob) == (token_count, logprob)
            assert completion.text == text or (completion.reasoning and completion.reasoning in text)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.bfloat16, 0.02), (torch.float32, 1e-4)])
def test_packed_linear_layers_compute_same_logits_from_bfloat16_weights(dtype, tolerance):
    model, tokens = create_tiny_model(attention_bias=True).to(torch.bfloat16).to(dtype), torch.arange(20)[None]
    with torch.inference_mode():
        expected = model(tokens).logits
        pack_linear_layers(model, allow_float16_weights=True)
        assert (model(tokens).logits - expected).norm() < tolerance * expected.norm()


def test_float16_cache_gives_same_completions_and_log_probabilities():
    requests = [create_request(generate_prompt(length, length), logprobs=True) for length in (3, 70, 130)]
    expected_results = run_requests(create_scheduler(create_tiny_model()), requests)
    results = run_requests(create_scheduler(create_tiny_model(), cache_dtype=torch.float16), requests)
    for (completion,), (expected,) in zip(results, expected_results, strict=True):
        assert (completion.text, completion.logprob) == (expected.text, pytest.approx(expected.logprob, abs=0.01))


def test_samples_depend_on_seed_and_not_on_batch():
    request = create_request("w1 w2", temperature=1.0, top_p=0.9, n=5, seed=3)
    other_request = create_request("w1 w2", temperature=1.0, n=2, seed=4)
    scheduler = create_scheduler(create_tiny_model())
    (unbatched_completions,) = run_requests(scheduler, [request])
    other_completions, batched_completions = run_requests(scheduler, [other_request, request])
    assert unbatched_completions == batched_completions
    assert len({completion.text + completion.reasoning for completion in batched_completions + other_completions}) == 7
    assert [completion.prompt_tokens for completion in batched_completions] == [5, 0, 0, 0, 0]


def test_shared_prefix_is_computed_once():
    model, token_counts = create_tiny_model(), []
    scheduler = create_scheduler(model)
    model.get_input_embeddings().register_forward_hook(lambda _, inputs, __: token_counts.append(inputs[0].numel()))
    for suffix in ("w1", "w2", "w3"):
        run_requests(
            scheduler, [create_request(f"{generate_prompt(200, 0)} {suffix}", n=3, temperature=1.0, max_tokens=1)]
        )
    assert 200 < sum(token_counts) < 230


def test_small_cache_queues_requests_and_leaks_no_blocks():
    rng = Random(0)
    requests = [
        create_request(generate_prompt(rng.randint(1, 150), index % 5), n=rng.randint(1, 4)) for index in range(30)
    ]
    expected = run_requests(create_scheduler(create_tiny_model(), max_sequences=16, cache_tokens=1 << 16), requests)
    scheduler = create_scheduler(create_tiny_model(), max_sequences=16, cache_tokens=768)
    assert run_requests(scheduler, requests) == expected
    decoder = scheduler._decoder
    assert len(decoder._pool._free_blocks) + decoder._prefix_cache._count_blocks() == 768 // BLOCK_SIZE


def test_cancelled_requests_stop_and_others_complete():
    scheduler = create_scheduler(create_tiny_model(eos_token_id=None), max_sequences=2)
    for request_id in range(3):
        scheduler.submit_request(request_id, create_request("w5", max_tokens=5))
    scheduler.run_step()
    scheduler.cancel_request(0)
    scheduler.cancel_request(2)
    assert [result.id for _ in range(8) for result in scheduler.run_step()] == [1]
    assert scheduler.is_idle


def test_context_length_limits_prompt_and_completion():
    requests = [create_request(generate_prompt(600, 0), n=2), create_request(generate_prompt(507, 0))]
    failed_completions, (truncated_completion,) = run_requests(create_scheduler(create_tiny_model()), requests)
    assert [completion.finish for completion in failed_completions] == [FinishReason.FAILED] * 2
    assert (truncated_completion.finish, truncated_completion.completion_tokens) == (FinishReason.LENGTH, 2)


def test_reasoning_is_ended_at_thinking_budget():
    scheduler = create_scheduler(create_tiny_model(), template=f"{TINY_CHAT_TEMPLATE} <think>")
    requests = [create_request("w1", thinking_budget=3, max_tokens=6), create_request("w1", max_tokens=3)]
    (budgeted_completion,), (truncated_completion,) = run_requests(scheduler, requests)
    assert budgeted_completion.text.split()[3] == "</think>"
    assert (truncated_completion.text, len(truncated_completion.reasoning.split())) == ("", 3)


def test_stop_string_ends_the_completion_and_is_removed():
    scheduler = create_scheduler(create_tiny_model())
    ((completion,),) = run_requests(scheduler, [create_request("w1")])
    words = completion.text.split()
    stop = " ".join(words[2:4])
    ((stopped_completion,),) = run_requests(scheduler, [create_request("w1", stop=(stop,))])
    assert (stopped_completion.text.split(), stopped_completion.finish) == (words[:2], FinishReason.STOP)


def test_template_arguments_reach_the_chat_template():
    template = TINY_CHAT_TEMPLATE + "{% if enable_thinking %} <think>{% endif %}"
    scheduler = create_scheduler(create_tiny_model(), template=template)
    extra_body = {"chat_template_kwargs": {"enable_thinking": True}}
    requests = [create_request("w1", max_tokens=3), create_request("w1", max_tokens=3, extra_body=extra_body)]
    assert [bool(completion.reasoning) for (completion,) in run_requests(scheduler, requests)] == [False, True]


def test_top_k_restricts_only_the_rows_that_set_it():
    logits = torch.linspace(0, 1, 50).repeat(400, 1)
    states = [SamplingState(1.0, 1.0, Random(row), False, 3 if row % 2 else None) for row in range(400)]
    tokens = [token for token, _ in sample_tokens(logits, states)]
    assert set(tokens[1::2]) == {47, 48, 49}
    assert len(set(tokens[::2])) > 40


def test_system_message_is_merged_into_user_message_if_template_rejects_it():
    template = "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}" + TINY_CHAT_TEMPLATE
    chat_format = ChatFormat(create_tiny_tokenizer(template), create_tiny_model())
    expected = chat_format.encode_messages((Message("user", "w1 w2"),))
    assert chat_format.encode_messages((Message("system", "w1"), Message("user", "w2"))) == expected


@pytest.mark.parametrize(("temperature", "top_p"), [(1.0, 1.0), (0.7, 0.9), (1.5, 0.3)])
def test_sampled_tokens_follow_nucleus_distribution(temperature, top_p):
    logits = torch.randn(700, generator=torch.Generator().manual_seed(0)) * 3
    probabilities, tokens = (logits / temperature).softmax(-1).sort(descending=True)
    in_nucleus = probabilities.cumsum(0) - probabilities < top_p
    sample_count = 8000
    expected_counts = sample_count * probabilities[in_nucleus] / probabilities[in_nucleus].sum()
    expected_by_token = dict(zip(tokens[in_nucleus].tolist(), expected_counts.tolist(), strict=True))
    states = [SamplingState(temperature, top_p, Random(seed), False) for seed in range(sample_count)]
    counts = Counter(token for token, _ in sample_tokens(logits.expand(sample_count, -1), states))
    assert counts.keys() <= expected_by_token.keys()
    assert all(abs(counts[token] - expected) < 4 * expected**0.5 + 2 for token, expected in expected_by_token.items())
