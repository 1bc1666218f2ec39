"""Reads the profile of the weights in training, and derives the default token limits from it."""

from ..infra.models.profiles.files import download_profile_files
from ..infra.models.profiles.reading import read_profile
from ..schemas.model_profile import ModelProfile, ReasoningFormat
from ..schemas.settings import Settings
from ..schemas.settings.training import TrainingSettings
from .trainer_inputs import ProfiledModel

_NON_REASONING_TIERS = (256, 1024, 4096)
_REASONING_TIERS = (8192, 16_384)
_NON_REASONING_GENERATOR_TOKENS = 1024


def read_profiled_model(settings: Settings, role: str, weights: str) -> ProfiledModel:
    """Describe `weights`, with the overrides and template arguments of `role`. Call this outside any event loop."""
    role_settings = settings.resolve_role(role)
    download_profile_files(weights, settings.runtime)
    return ProfiledModel(weights, read_profile(weights, role_settings), role_settings.template_arguments)


def get_tiers(settings: TrainingSettings, profile: ModelProfile) -> tuple[int, ...]:
    """Return the token limits of GRPO's tiers. By default the largest is the limit of the student's attempts."""
    if settings.tiers:
        return settings.tiers
    tiers = _NON_REASONING_TIERS if profile.reasoning is ReasoningFormat.NONE else _REASONING_TIERS
    return (*(tier for tier in tiers if tier < profile.token_budget), profile.token_budget)


def get_generator_tokens(settings: TrainingSettings, profile: ModelProfile) -> int:
    """Return the token limit of a generator's completion, in training and in scoring."""
    if settings.generator_tokens:
        return settings.generator_tokens
    if profile.reasoning is ReasoningFormat.NONE and profile.max_tokens is None:
        return min(profile.token_budget, _NON_REASONING_GENERATOR_TOKENS)
    return profile.token_budget
