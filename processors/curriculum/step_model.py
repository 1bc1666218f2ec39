"""Learn how much an agent changes difficulty, from the measured difficulty of its children."""

_PRIOR_WEIGHT = 3  # the prior counts as this many observations
_DECAY = 0.99


class StepModel:
    """A linear model of step = ln(child / parent) on distance = ln(target / parent).

    It is fitted by least squares with exponential decay. A constant step would not fit, because one `reduce` brings a
    word problem of any length down to the target.
    """

    def __init__(self, prior_coefficients: tuple[float, float] = (0.0, 0.0)) -> None:
        """Start from `prior_coefficients`, which are the intercept and the slope."""
        self._intercept, self._slope = self._prior_coefficients = prior_coefficients
        self._sums = [0.0] * 5  # decayed sums of 1, distance, distance², step and distance · step

    def predict_step(self, distance: float) -> float:
        return self._intercept + self._slope * distance

    def add_observation(self, distance: float, step: float) -> None:
        """Refit the model. Cramer's rule is much faster than numpy on these two normal equations."""
        terms = 1, distance, distance**2, step, distance * step
        self._sums = [_DECAY * total + term for total, term in zip(self._sums, terms, strict=True)]
        weight, distance_sum, square_sum, step_sum, product_sum = self._sums
        weight, square_sum = weight + _PRIOR_WEIGHT, square_sum + _PRIOR_WEIGHT
        step_sum += _PRIOR_WEIGHT * self._prior_coefficients[0]
        product_sum += _PRIOR_WEIGHT * self._prior_coefficients[1]
        determinant = weight * square_sum - distance_sum**2
        self._intercept = (step_sum * square_sum - product_sum * distance_sum) / determinant
        self._slope = (weight * product_sum - distance_sum * step_sum) / determinant
