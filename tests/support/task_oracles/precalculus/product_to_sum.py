"""Read the coefficient from a discrete Fourier transform."""

from math import pi

import numpy as np

MAX_COMPLEXITY = 20


def compute_answer(scale, factors, target):
    sample_count = 2 * sum(frequency for _, frequency in factors) + 1
    x = np.arange(sample_count) * 2 * pi / sample_count
    values = scale * np.prod([getattr(np, function)(frequency * x) for function, frequency in factors], axis=0)
    return float(2 * np.fft.rfft(values)[target].real / sample_count)
