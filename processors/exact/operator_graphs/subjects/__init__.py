"""The operators, with one module per subject. Importing a module registers its operators."""

from ..operators import OPERATORS
from . import algebra, counting, geometry, intermediate_algebra, number_theory, prealgebra, precalculus

__all__ = [
    "OPERATORS",
    "algebra",
    "counting",
    "geometry",
    "intermediate_algebra",
    "number_theory",
    "prealgebra",
    "precalculus",
]
