import pytest

from funicular.schemas.model_profile import ModelProfile, ReasoningFormat
from funicular.schemas.settings import TrainingSettings
from funicular.training.profiles import get_generator_tokens, get_tiers


@pytest.mark.parametrize(
    ("profile", "expected_tiers", "expected_generator_tokens"),
    [
        (ModelProfile(reasoning=ReasoningFormat.THINK, context_length=40_960), (8192, 16_384, 32_768), 32_768),
        (ModelProfile(reasoning=ReasoningFormat.HARMONY, max_tokens=12_000), (8192, 12_000), 12_000),
        (ModelProfile(reasoning=ReasoningFormat.NONE, context_length=4096), (256, 1024, 3072), 1024),
    ],
)
def test_token_limits_follow_profile_unless_set(profile, expected_tiers, expected_generator_tokens):
    assert get_tiers(TrainingSettings(), profile) == expected_tiers
    assert get_generator_tokens(TrainingSettings(), profile) == expected_generator_tokens
    settings = TrainingSettings(tiers=(10, 20), generator_tokens=30)
    assert (get_tiers(settings, profile), get_generator_tokens(settings, profile)) == ((10, 20), 30)
