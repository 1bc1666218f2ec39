"""`FeedGRPOTrainer` in one process, with a mock feed. test_feed_round.py has two ranks and a factory."""

import pytest
from datasets import Dataset
from trl import GRPOConfig

from funicular.client import FeedClient
from funicular.client.trl import FeedGRPOTrainer
from harness.torch_models import save_trainable_model
from support.mock_feed import TOKEN, serve_mock_feed
from support.torch_feed import create_feed_trainer

pytestmark = pytest.mark.filterwarnings("ignore:You are using `rollout_func`")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_trainable_model(tmp_path_factory.mktemp("model"), ["oak"], [r"\boxed{7}"])


@pytest.fixture
def feed():
    with serve_mock_feed() as server:
        yield server


def replay_completions(*texts):
    """Return a `rollout_func` whose completions are `texts`."""

    def encode_rollouts(prompts, trainer):
        completion_ids = [trainer.processing_class.encode(text) for text in texts]
        return {"prompt_ids": [[3]] * len(prompts), "completion_ids": completion_ids, "logprobs": None}

    return encode_rollouts


@pytest.mark.parametrize(
    ("options", "expected_steps"),
    [
        ({"gradient_accumulation_steps": 4}, [0, 1, 2, 3]),
        ({"gradient_accumulation_steps": 4, "num_iterations": 2}, [0, 2]),
        ({"gradient_accumulation_steps": 8, "steps_per_generation": 4}, [0, 0, 1, 1, 2, 2, 3, 3]),
    ],
)
def test_only_trained_problems_are_sampled_across_a_resume(model, feed, tmp_path, options, expected_steps):
    client = FeedClient(feed.url, token=TOKEN)
    for max_steps in (2, 4):
        trainer = create_feed_trainer(model, tmp_path, options | {"max_steps": max_steps, "save_steps": 2}, feed=client)
        trainer.train(resume_from_checkpoint=max_steps > 2)
    assert feed.sample_counts == [2] * len(expected_steps)
    assert [body["step"] for body in feed.reports.values()] == expected_steps
    expected_ids = [f"p{index}" for index in range(2 * len(expected_steps)) for _ in range(4)]
    assert [rollout["id"] for rollout in feed.list_rollouts()] == expected_ids
    assert (tmp_path / "checkpoint-4" / "training_args.bin").exists()
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]


@pytest.mark.parametrize(("unchecked_reward", "expected_mean"), [(0.0, 2 / 4), (None, 2 / 3)])
def test_reports_truncation_and_replaces_unchecked_rewards(model, feed, tmp_path, unchecked_reward, expected_mean):
    def read_answer(answer, **_):
        return list(map(float, answer))

    trainer = create_feed_trainer(
        model,
        tmp_path,
        {"max_steps": 1, "per_device_train_batch_size": 4, "save_strategy": "no"},
        feed=FeedClient(feed.url, token=TOKEN),
        unchecked_reward=unchecked_reward,
        reward_funcs=read_answer,
        rollout_func=replay_completions("ab<end>", "cd<end>", "unknown<end>", "x"),
    )
    trainer.train()
    rollouts = [(rollout["completion"], rollout["truncated"]) for rollout in feed.list_rollouts()]
    assert rollouts == [("ab", False), ("cd", False), ("unknown", False), ("x", True)]
    metrics = trainer.state.log_history[0]
    assert metrics["rewards/feed_reward/mean"] == pytest.approx(expected_mean)
    assert (metrics["feed/unchecked_share"], metrics["rewards/read_answer/mean"]) == (0.25, 1)


def test_evaluation_is_graded_locally(model, feed, tmp_path):
    trainer = create_feed_trainer(
        model,
        tmp_path,
        {"max_steps": 1, "per_device_train_batch_size": 4, "per_device_eval_batch_size": 4},
        feed=FeedClient(feed.url, token=TOKEN),
        eval_dataset=Dataset.from_list([{"prompt": [{"role": "user", "content": "3 + 4?"}], "answer": "7"}]),
        rollout_func=replay_completions(r"\boxed{7}<end>", r"\boxed{7}", "8<end>", "oak<end>"),
    )
    assert trainer.evaluate()["eval_reward"] == 0.25
    assert feed.request_ids == []


@pytest.mark.parametrize("is_special_token", [False, True])
def test_start_tag_in_the_chat_template_is_restored(model, feed, tmp_path, is_special_token):
    trainer = create_feed_trainer(
        model,
        tmp_path,
        {"max_steps": 1, "per_device_train_batch_size": 4, "per_device_eval_batch_size": 4, "save_strategy": "no"},
        feed=FeedClient(feed.url, token=TOKEN),
        eval_dataset=Dataset.from_list([{"prompt": [{"role": "user", "content": "3 + 4?"}], "answer": "7"}]),
        rollout_func=replay_completions(*[r"\boxed{7}<end>"] * 3, r"oak</think>\boxed{7}<end>"),
    )
    tokenizer = trainer.processing_class
    tokenizer.chat_template = "{{ messages[-1].content }}<think>\n"
    tokenizer.add_tokens(["</think>"], special_tokens=is_special_token)
    trainer.model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    assert trainer.evaluate()["eval_reward"] == 0.25
    trainer.train()
    completions = [rollout["completion"] for rollout in feed.list_rollouts()]
    assert completions == ["<think>\n\\boxed{7}"] * 3 + ["<think>\noak</think>\\boxed{7}"]


def test_max_steps_is_required(model, tmp_path):
    with pytest.raises(ValueError, match="max_steps"):
        FeedGRPOTrainer(model, args=GRPOConfig(str(tmp_path), use_cpu=True, bf16=False))
