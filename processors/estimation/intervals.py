"""Bootstraps the expected totals of a run, and their intervals, from repeated simulations."""

from collections import defaultdict
from random import Random
from statistics import fmean, quantiles

from msgspec.structs import astuple

from ...schemas.estimation import Estimate, Projection, RunPlan, SampleRun
from .request_profiles import RequestProfile, build_profiles
from .simulation import RunSimulation

_REPLICATE_COUNT = 39  # the 5% and 95% quantiles are then the second values from each end
# A sample is too small to show how a server slows down under load, so each replicate assumes an exponent up to this.
_MAX_SLOWDOWN_EXPONENT = 0.5


def estimate_run(plan: RunPlan, sample: SampleRun) -> Estimate:
    """Return the trimmed mean and the 90% interval of each total of `plan`. `sample` must have a matching row.

    Families are resampled whole, because the rows of one family have similar costs. A median would jump between the
    modes that a few tasks produce.
    """
    sample_profiles = build_profiles(sample, plan.settings)
    profiles_by_family = defaultdict[str, list[RequestProfile]](list)
    for profile in sample_profiles:
        profiles_by_family[profile.family_id].append(profile)
    families, rng = list(profiles_by_family.values()), Random(0)
    replicates: list[Projection] = []
    while len(replicates) < _REPLICATE_COUNT:
        profiles = [profile for family in rng.choices(families, k=len(families)) for profile in family]
        # An engine may have parents although the resampled families had no request for it.
        engines = {profile.engine for profile in profiles}
        profiles += [profile for profile in sample_profiles if profile.engine not in engines]
        if any(profile.matches_order for profile in profiles):
            exponents = [rng.uniform(0, _MAX_SLOWDOWN_EXPONENT) for _ in sample.servers]
            replicates.append(RunSimulation(plan, sample, profiles, exponents, rng).project_run())
    columns = zip(*map(astuple, replicates), strict=True)
    cut_points = dict(zip(Projection.__struct_fields__, (quantiles(column, n=20) for column in columns), strict=True))
    expected, low, high = (
        Projection(**{name: summarize(points) for name, points in cut_points.items()})
        for summarize in (fmean, min, max)
    )
    return Estimate(expected, low, high)
