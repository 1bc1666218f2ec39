"""SFT on the real chat templates that TRL ships, with a byte-level tokenizer and a tiny random model."""

import math
from importlib.resources import files
from typing import NamedTuple

import pytest
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast

from funicular.infra.models.backend import BackendRequest
from funicular.infra.models.local.engine.loading import load_scheduler
from funicular.infra.models.local.messages import WorkerConfig
from funicular.infra.models.normalization import normalize_completion
from funicular.infra.models.profiles.reading import read_profile
from funicular.schemas.errors import UserError
from funicular.schemas.protocols import FinishReason, Message
from funicular.schemas.settings import RoleSettings, TrainingSettings
from funicular.training.trainer_inputs import Example, ProfiledModel, SampledTokens
from funicular.training.trainers.chat_encoding import ChatEncoder
from funicular.training.trainers.grpo import train_grpo
from funicular.training.trainers.sft import encode_examples, train_sft
from harness.torch_models import create_tiny_model


class ModelFamily(NamedTuple):
    template_name: str
    eos_token: str
    special_tokens: tuple[str, ...]
    expected_reply: str  # what the model generates, according to its model card
    expected_empty_thought: str


THINK_TAGS = ("<think>", "</think>")
CHATML_TOKENS = ("<|endoftext|>", "<|im_start|>", "<|im_end|>")
R1_END = "<｜end▁of▁sentence｜>"
FAMILIES = {
    "Qwen3": ModelFamily(
        "qwen3", "<|im_end|>", CHATML_TOKENS, "<think>\nAdd\n</think>\n\nSeven<|im_end|>", "<think>\n\n</think>\n\n"
    ),
    "Qwen3-Base": ModelFamily(
        "qwen3", "<|endoftext|>", CHATML_TOKENS, "<think>\nAdd\n</think>\n\nSeven<|endoftext|>", ""
    ),
    "R1-Distill": ModelFamily(
        "deepseek_r1_distill",
        R1_END,
        (R1_END, "<｜User｜>", "<｜Assistant｜>"),
        f"Add\n</think>\n\nSeven{R1_END}",
        "\n</think>\n\n",
    ),
    "gpt-oss": ModelFamily(
        "gptoss",
        "<|return|>",
        ("<|return|>", "<|start|>", "<|end|>", "<|channel|>", "<|message|>"),
        "<|channel|>analysis<|message|>Add<|end|><|start|>assistant<|channel|>final<|message|>Seven<|return|>",
        "<|channel|>final<|message|>",
    ),
}
PROMPT = (Message("system", "Be brief."), Message("user", "3 + 4?"))
EXAMPLE = Example(PROMPT, "Seven", "Add")


@pytest.fixture(scope="module")
def model_directories(tmp_path_factory):
    return {name: save_model(tmp_path_factory.mktemp("model"), name) for name in FAMILIES}


def save_model(directory, name):
    family = FAMILIES[name]
    template = (files("trl") / "chat_templates" / f"{family.template_name}.jinja").read_text()
    bpe_tokenizer = ByteLevelBPETokenizer()
    corpus = [template, *["Add", "Seven", "analysis", "final", "assistant", "think", "\n\n"] * 50]
    bpe_tokenizer.train_from_iterator(
        corpus, 600, special_tokens=["<bos>", *family.special_tokens], show_progress=False
    )
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=bpe_tokenizer._tokenizer, bos_token="<bos>", eos_token=family.eos_token, chat_template=template
    )
    tokenizer.add_tokens(list(THINK_TAGS))
    sizes = {"vocab_size": len(tokenizer), "hidden_size": 64, "head_dim": 16, "max_position_embeddings": 40_960}
    model = create_tiny_model("qwen3", eos_token_id=tokenizer.eos_token_id, initializer_range=0.1, **sizes)
    if name == "Qwen3-Base":  # tokens that pre-training never saw are indistinguishable to the frozen output layer
        with torch.no_grad():
            model.lm_head.weight[tokenizer.convert_tokens_to_ids([*CHATML_TOKENS[1:], *THINK_TAGS])] = 0
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(directory)


def describe_model(directory, **template_arguments):
    role = RoleSettings(extra_body={"chat_template_kwargs": template_arguments})
    return ProfiledModel(directory, read_profile(directory, role), template_arguments)


def load_encoder(directory, **template_arguments):
    tokenizer, model = AutoTokenizer.from_pretrained(directory), AutoModelForCausalLM.from_pretrained(directory)
    return tokenizer, ChatEncoder(tokenizer, model, describe_model(directory, **template_arguments))


def encode_inference_prompt(tokenizer, **template_arguments):
    messages = [{"role": message.role, "content": message.content} for message in PROMPT]
    return tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False, **template_arguments)


def decode_trained_tokens(tokenizer, row):
    return tokenizer.decode([label for label in row.labels if label >= 0])


@pytest.mark.parametrize("name", FAMILIES)
def test_trained_tokens_are_inference_prompt_and_reply_in_model_format(model_directories, name):
    tokenizer, encoder = load_encoder(model_directories[name])
    row = encoder.encode_example(EXAMPLE)
    assert row.input_ids[: row.context_length] == encode_inference_prompt(tokenizer)
    assert decode_trained_tokens(tokenizer, row) == FAMILIES[name].expected_reply


@pytest.mark.parametrize("name", FAMILIES)
def test_empty_thought_is_excluded_from_loss(model_directories, name):
    tokenizer, encoder = load_encoder(model_directories[name])
    row, prompt_ids = encoder.encode_example(Example(PROMPT, "Seven")), encode_inference_prompt(tokenizer)
    assert row.input_ids[: len(prompt_ids)] == prompt_ids
    empty_thought_ids = row.input_ids[len(prompt_ids) : row.context_length]
    assert tokenizer.decode(empty_thought_ids) == FAMILIES[name].expected_empty_thought
    assert decode_trained_tokens(tokenizer, row) == "Seven" + FAMILIES[name].eos_token


def test_student_with_thinking_disabled_trains_on_solution_only(model_directories):
    tokenizer, encoder = load_encoder(model_directories["Qwen3"], enable_thinking=False)
    row = encoder.encode_example(EXAMPLE)
    assert row.input_ids[: row.context_length] == encode_inference_prompt(tokenizer, enable_thinking=False)
    assert decode_trained_tokens(tokenizer, row) == "Seven<|im_end|>"


@pytest.mark.parametrize("name", FAMILIES)
def test_served_model_reasons_answers_and_stops_after_lora_sft(model_directories, tmp_path, name):
    settings = TrainingSettings(learning_rate=1e-2, step_rows=1, save_steps=1000)
    adapter, _ = train_sft(describe_model(model_directories[name]), [EXAMPLE] * 40, settings, tmp_path)
    with torch.no_grad():  # restores the gradient mode, which `load_scheduler` disables for the process
        scheduler, _ = load_scheduler(WorkerConfig(model_directories[name], str(adapter), "float32", 1, False, 1))
        scheduler.submit_request(0, BackendRequest(messages=PROMPT, seed=0, temperature=0, max_tokens=40))
        while not (results := scheduler.run_step()):
            pass
    completion = normalize_completion(results[0].completions[0])
    assert (completion.reasoning, completion.text, completion.finish) == ("Add", "Seven", FinishReason.STOP)


@pytest.mark.parametrize("name", FAMILIES)
def test_grpo_samples_from_inference_prompt_and_grades_only_text_after_reasoning(model_directories, tmp_path, name):
    tokenizer, encoder = load_encoder(model_directories[name])
    row = encoder.encode_example(Example(PROMPT, "Seven", "Add Add"))
    finished_ids = row.input_ids[row.context_length :]
    truncated_ids = finished_ids[: finished_ids.index(tokenizer.convert_tokens_to_ids("Add")) + 1]
    prompts, replies = [], []

    def sample_rollouts(_, requests):
        prompts.extend(request.prompt_ids for request in requests)
        return [SampledTokens(token_ids, [None] * len(token_ids)) for token_ids in (finished_ids, truncated_ids)]

    def compute_rewards(_, completions):
        replies.extend((completion.text, completion.finish) for completion in completions)
        return [1.0, 0.0]

    settings, source = TrainingSettings(generations=2, step_rows=2), describe_model(model_directories[name])
    _, metrics = train_grpo(source, [PROMPT], compute_rewards, 64, settings, tmp_path, sample_rollouts)
    assert prompts == [encode_inference_prompt(tokenizer)] * 2
    assert replies == [("Seven", FinishReason.STOP), ("", FinishReason.LENGTH)]
    assert metrics["truncated_share"] == 0.5 and metrics["grad_norm"] > 0


def test_grpo_weights_rollouts_by_their_importance_ratio(model_directories, tmp_path):
    directory = model_directories["Qwen3"]
    tokenizer, _ = load_encoder(directory)
    token_ids = tokenizer.convert_tokens_to_ids(["Add", "Seven"])
    with torch.no_grad():
        logits = AutoModelForCausalLM.from_pretrained(directory)(torch.tensor([encode_inference_prompt(tokenizer)]))[0]
    log_probabilities = logits[0, -1].log_softmax(-1).tolist()

    def measure_gradient_norm(ratio):
        samples = [SampledTokens([index], [log_probabilities[index] - math.log(ratio)]) for index in token_ids]
        settings, source = TrainingSettings(generations=2, step_rows=2), describe_model(directory)
        arguments = source, [PROMPT], lambda *_: [1.0, 0.0], 8, settings, tmp_path / str(ratio), lambda *_: samples
        return train_grpo(*arguments)[1]["grad_norm"]

    assert measure_gradient_norm(0.5) / measure_gradient_norm(1) == pytest.approx(0.5, rel=0.02)
    assert measure_gradient_norm(4) == 0  # TRL masks a ratio above 3


def test_default_max_length_keeps_long_reasoning_and_low_limit_is_an_error(model_directories):
    _, encoder = load_encoder(model_directories["Qwen3"])
    profile = read_profile(model_directories["Qwen3"])
    examples = [Example(PROMPT, "Seven", "Add\n" * 15_000), Example(PROMPT, "Seven"), Example(PROMPT, "A<|im_end|>B")]
    long_row, _ = encode_examples(examples, encoder, profile, None)
    assert len(long_row.input_ids) > 30_000
    with pytest.raises(UserError, match="all 1 rows with reasoning exceed 4096 tokens"):
        encode_examples(examples, encoder, profile, 4096)
