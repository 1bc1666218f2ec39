from random import Random
from statistics import fmean, median

import pytest

from funicular.processors.steering.complexity_band import ComplexityBand

GROUP_SIZE, BATCH_SIZE = 8, 8


def compute_pass_rate(complexity, frontier, slope):
    return 1 / (1 + ((complexity + 1) / (frontier + 1)) ** slope)


def run_batches(band, frontier, slope, batch_count=30):
    """Return the complexities of the last third of the batches."""
    rng, complexities = Random(0), []
    for _ in range(batch_count):
        complexities += [min(40, band.sample_complexity(rng)) for _ in range(BATCH_SIZE)]
        for complexity in complexities[-BATCH_SIZE:]:
            pass_count = rng.binomialvariate(GROUP_SIZE, compute_pass_rate(complexity, frontier, slope))
            band.add_result(complexity, pass_count / GROUP_SIZE, GROUP_SIZE)
    return complexities[-len(complexities) // 3 :]


@pytest.mark.parametrize(("slope", "min_count", "max_count"), [(2, 15, 41), (12, 2, 10)])
def test_width_of_the_band_depends_on_the_slope(slope, min_count, max_count):
    complexities = run_batches(ComplexityBand(), frontier=10, slope=slope)
    assert min_count <= len(set(complexities)) <= max_count
    pass_rates = [compute_pass_rate(complexity, 10, slope) for complexity in complexities]
    assert fmean(1 - rate**GROUP_SIZE - (1 - rate) ** GROUP_SIZE for rate in pass_rates) > 0.8


def test_band_follows_improvement_and_regression():
    band = ComplexityBand()
    for frontier in (3, 20, 5):
        assert median(run_batches(band, frontier, slope=6)) == pytest.approx(frontier, rel=0.2)


@pytest.mark.parametrize(("frontier", "is_in_range"), [(-0.7, False), (10, True), (200, False)])
def test_fit_is_low_if_the_frontier_is_out_of_range(frontier, is_in_range):
    run_batches(band := ComplexityBand(), frontier, slope=6)
    assert band.compute_fit(max_complexity=40) == pytest.approx(float(is_in_range), abs=0.05)
