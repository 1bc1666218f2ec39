import pytest

from funicular.schemas.protocols import Message
from funicular.training.trainers.value_network import FeatureExtractor
from harness.torch_models import save_trainable_model


def test_features_do_not_depend_on_other_prompts_in_batch(tmp_path):
    extractor = FeatureExtractor(save_trainable_model(tmp_path, ["oak", "pear"], ()))
    short_prompt, long_prompt = ((Message("user", text),) for text in ("Count the pear?", "oak " * 40))
    assert extractor.extract_features([short_prompt, long_prompt])[0] == pytest.approx(
        extractor.extract_features([short_prompt])[0], abs=0.05
    )
