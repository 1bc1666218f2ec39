"""Convert the subject and level labels of a file to `Subject` and difficulty."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

from ...schemas.problem import Subject

# The MATH data set's five levels span the AMC 8 to AIME contests, which are levels 1 to 4 of Funicular's ten.
_DIFFICULTY_BY_MATH_LEVEL = {1: 0.8, 2: 1.3, 3: 1.9, 4: 2.6, 5: 3.5}
_LEVEL = re.compile(r"(?:level\s*)?(0?\d(?:[.,]\d+)?|10(?:[.,]0+)?)", re.IGNORECASE)

# The first match wins: "Algebra -> Prealgebra" is prealgebra, and "Geometry -> Counting" is geometry.
_SUBJECT_PATTERNS = (
    (Subject.PREALGEBRA, r"pre ?algebra|arithmetic$|word problem"),
    (Subject.INTERMEDIATE_ALGEBRA, r"intermediate algebra|inequalities"),
    (Subject.PRECALCULUS, r"pre ?calc|trigonometr|linear algebra"),
    (Subject.NUMBER_THEORY, r"number theory"),
    (Subject.GEOMETRY, r"geometry"),
    (Subject.COUNTING_AND_PROBABILITY, r"counting|probability|combinatoric|statistics|graph theory"),
    (Subject.DISCRETE_MATHEMATICS, r"^discrete math(ematic)?s?$"),
    (Subject.OTHER, r"abstract algebra|calculus"),
    (Subject.ALGEBRA, r"algebra"),
)


@lru_cache(maxsize=1024)
def parse_subject(label: str) -> Subject:
    words = re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", label)).strip().lower()
    return next((subject for subject, pattern in _SUBJECT_PATTERNS if re.search(pattern, words)), Subject.OTHER)


def parse_level(cell: Any) -> float | None:
    """Return the number in a `cell` such as "3", "4.5" or "Level 3", or None if there is none or it exceeds 10."""
    match = None if cell is None else _LEVEL.fullmatch(str(cell).strip())
    return float(match[1].replace(",", ".")) if match else None


def convert_level_to_difficulty(level: float, scale: str) -> float | None:
    """Return the difficulty of `level` on `scale` (`math` or `ten`), or None if it is outside the scale."""
    if scale == "math":
        return _DIFFICULTY_BY_MATH_LEVEL.get(int(level)) if level.is_integer() else None
    return level or None
