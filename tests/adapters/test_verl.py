"""Runs the adapter through verl's own configuration, loader construction, agent loop scoring and reward worker."""

import asyncio
import pickle
from types import SimpleNamespace

import datasets
import pytest
import torch
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf
from tokenizers import ByteLevelBPETokenizer
from transformers import PreTrainedTokenizerFast
from verl.experimental.agent_loop.agent_loop import AgentLoopOutput, AgentLoopWorker
from verl.experimental.reward_loop.reward_loop import RewardLoopWorker
from verl.utils import tensordict_utils
from verl.utils.dataset.dataloader import create_custom_dataloaders, validate_custom_batch
from verl.utils.dataset.rl_dataset import collate_fn

from support.mock_feed import TOKEN

MAX_RESPONSE_LENGTH = 12
DOCUMENTED_OVERRIDES = [
    "+data.custom_dataloader._target_=funicular.client.verl.FeedDataLoader",
    "reward.reward_manager.source=importlib",
    "reward.reward_manager.name=FeedRewardManager",
    "reward.reward_manager.module.path=pkg://funicular.client.verl",
    "trainer.total_training_steps=1000",
]


@pytest.fixture
def tokenizer(tmp_path):
    """A tokenizer with one token for each byte."""
    byte_tokenizer = ByteLevelBPETokenizer()
    byte_tokenizer.train_from_iterator([""], special_tokens=["<end>"], show_progress=False)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=byte_tokenizer._tokenizer, eos_token="<end>", chat_template="{{ messages[-1].content }}"
    )
    tokenizer.save_pretrained(tmp_path / "tokenizer")
    return tokenizer


@pytest.fixture
def create_config(mock_feed, tokenizer, tmp_path):
    validation_rows = [
        {
            "data_source": source,
            "prompt": [{"role": "user", "content": "What is 3 + 4?"}],
            "reward_model": {"style": "rule", "ground_truth": "7"},
        }
        for source in ("funicular", "openai/gsm8k")
    ]
    datasets.Dataset.from_list(validation_rows).to_parquet(tmp_path / "test.parquet")
    overrides = [
        *DOCUMENTED_OVERRIDES,
        f"+data.custom_dataloader.url='{mock_feed.url}'",
        f"data.val_files={tmp_path / 'test.parquet'}",
        "data.train_batch_size=2",
        f"data.max_response_length={MAX_RESPONSE_LENGTH}",
        f"actor_rollout_ref.model.path={tmp_path / 'tokenizer'}",
    ]

    def compose_config(*other_overrides):
        with initialize_config_module("verl.trainer.config", version_base=None):
            return compose("ppo_trainer", [*overrides, *other_overrides])

    return compose_config


def create_loaders(config, tokenizer):
    options = {"trainer_mode": "sync", "tokenizer": tokenizer, "processor": None, "collate_fn": collate_fn}
    return create_custom_dataloaders(config, **options)[:2]


def score_responses(config, tokenizer, batch, responses, prompt="Hi"):
    """Return the rewards of `responses`, which are (row index, text) pairs, at verl's step 5."""
    rows = tensordict_utils.get_tensordict(batch)

    async def score_response(agent_worker, index, text):
        fields = {name: column[index] for name, column in rows.items()}
        fields = {
            name: value if torch.is_tensor(value) else getattr(value, "data", value) for name, value in fields.items()
        }
        prompt_ids, response_ids = tokenizer.encode(prompt), tokenizer.encode(text)
        output = AgentLoopOutput(prompt_ids=prompt_ids, response_ids=response_ids, response_mask=[], metrics={})
        await AgentLoopWorker._compute_score(agent_worker, [output], fields | {"global_steps": 5})
        return output.reward_score

    async def score_all():
        reward_worker = RewardLoopWorker(config)

        async def call_reward_worker(data):  # stands for Ray's remote call
            return await reward_worker.compute_score(pickle.loads(pickle.dumps(data)))

        agent_worker = SimpleNamespace(
            reward_loop_worker_handles=[SimpleNamespace(compute_score=SimpleNamespace(remote=call_reward_worker))],
            _compute_multi_modal_inputs=lambda *_: {},
            _compute_position_ids=lambda input_ids, *_: input_ids,
            _get_mm_processor_kwargs=lambda _: {},
        )
        return await asyncio.gather(*(score_response(agent_worker, *response) for response in responses))

    return asyncio.run(score_all())


def test_the_loader_samples_on_demand_and_resumes_without_sampling(create_config, tokenizer, mock_feed):
    config = create_config()
    loader, _ = create_loaders(config, tokenizer)
    batches = iter(loader)
    assert mock_feed.sample_counts == []
    validate_custom_batch(next(batches), split="train", batch_size=2)
    resumed_loader, _ = create_loaders(config, tokenizer)
    resumed_loader.load_state_dict(loader.state_dict())
    batch = next(iter(resumed_loader))
    assert mock_feed.sample_counts == [2, 2]
    assert [(row["id"], row["index"]) for row in batch["extra_info"]] == [("p2", 2), ("p3", 3)]
    assert TOKEN not in f"{pickle.dumps(loader)} {loader.state_dict()} {OmegaConf.to_yaml(config)} {batch}"


def test_rollouts_are_reported_with_their_step_and_truncation(create_config, tokenizer, mock_feed):
    config = create_config("+data.custom_dataloader.unchecked_reward=0.25")
    batch = next(iter(create_loaders(config, tokenizer)[0]))
    responses = [(0, "ab<end>"), (0, "unknown<end>"), (1, "x" * 11 + "<end>"), (1, "y" * 12)]
    assert score_responses(config, tokenizer, batch, responses) == [1.0, 0.25, 0.0, 1.0]
    fields = ("completion", "id", "truncated", "tokens", "step")
    assert sorted(tuple(rollout[name] for name in fields) for rollout in mock_feed.list_rollouts()) == [
        ("ab", "p0", False, 3, 4),
        ("unknown", "p0", False, 8, 4),
        ("x" * 11, "p1", False, 12, 4),
        ("y" * 12, "p1", True, 12, 4),
    ]


def test_the_length_penalty_of_dapo_applies(create_config, tokenizer):
    penalty = "{max_resp_len:12,overlong_buffer_cfg:{enable:true,len:4,penalty_factor:1.0,log:false}}"
    config = create_config(f"+reward.reward_kwargs={penalty}")
    batch = next(iter(create_loaders(config, tokenizer)[0]))
    assert score_responses(config, tokenizer, batch, [(0, "x" * 8 + "<end>")]) == [0.75]


def test_validation_rows_are_graded_locally(create_config, tokenizer, mock_feed):
    config = create_config()
    [batch] = create_loaders(config, tokenizer)[1]
    responses = [(0, r"\boxed{7}<end>"), (0, r"\boxed{8}<end>"), (1, "#### 7<end>")]
    assert score_responses(config, tokenizer, batch, responses) == [1.0, 0.0, 1.0]
    assert mock_feed.request_ids == []


def test_a_start_tag_in_the_prompt_is_restored(create_config, tokenizer, mock_feed):
    config, prompt = create_config("data.max_response_length=32"), "What is 3 + 4?<think>\n"
    training_batch, validation_batch = (next(iter(loader)) for loader in create_loaders(config, tokenizer))
    responses = [(0, r"\boxed{7}<end>"), (0, r"Hm</think>\boxed{7}<end>")]
    assert score_responses(config, tokenizer, validation_batch, responses, prompt) == [0.0, 1.0]
    score_responses(config, tokenizer, training_batch, responses, prompt)
    completions = {rollout["completion"] for rollout in mock_feed.list_rollouts()}
    assert completions == {"<think>\n\\boxed{7}", "<think>\nHm</think>\\boxed{7}"}


def test_an_overlong_prompt_is_replaced(create_config, tokenizer, mock_feed):
    loader, _ = create_loaders(create_config("data.max_prompt_length=14", "data.train_batch_size=5"), tokenizer)
    batches = iter(loader)
    next(batches), next(batches)  # p0 to p9 have 14 tokens, and the later prompts have more
    with pytest.raises(ValueError, match=r"100 consecutive prompts .* data.max_prompt_length is 14"):
        next(batches)


def test_a_token_in_the_configuration_is_rejected(create_config, tokenizer):
    with pytest.raises(ValueError, match="FUNICULAR_FEED_TOKEN"):
        create_loaders(create_config("+data.custom_dataloader.token=abc"), tokenizer)
