"""Runs `FeedGRPOTrainer` on a tiny model. Imported only in the model runtime."""

from unittest.mock import patch

from trl import GRPOConfig

from funicular.client.trl import FeedGRPOTrainer


def create_feed_trainer(model, output_directory, config_options, **trainer_options):
    defaults = {"per_device_train_batch_size": 2, "max_completion_length": 8, "num_generations": 4, "logging_steps": 1}
    cpu_options = {"use_cpu": True, "bf16": False, "activation_checkpointing": False, "report_to": "none"}
    config = GRPOConfig(str(output_directory), disable_tqdm=True, **cpu_options, **defaults | config_options)
    with patch("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True):
        return FeedGRPOTrainer(model, args=config, **trainer_options)


def train_and_resume(model, feed, output_directory):
    """Train for two steps of three groups on two ranks, then resume for two more. Return the log of each step."""
    for max_steps in (2, 4):
        options = {"max_steps": max_steps, "gradient_accumulation_steps": 2, "save_steps": 2, "learning_rate": 1e-3}
        # With three rows a rank and groups of four, the second of each step's three groups spans both ranks.
        trainer = create_feed_trainer(model, output_directory, options | {"per_device_train_batch_size": 3}, feed=feed)
        trainer.train(resume_from_checkpoint=max_steps > 2)
    return [entry for entry in trainer.state.log_history if "loss" in entry]
