"""The model teacher. It writes problems, and the solver, judge and ranker roles decide which ones to keep.

In every class here, the same inputs give the same completion requests. `ServiceUnavailableError` propagates, and any
other model failure becomes a `Rejection` or `Verdict.UNKNOWN`. Constructors raise `UserError` if `teaching.prompts`
is invalid.
"""

from .chains import get_chain_end
from .judge import Judge
from .ranking import Ranker
from .verification import ClaimVerifier
from .writing import Writer

__all__ = ["ClaimVerifier", "Judge", "Ranker", "Writer", "get_chain_end"]
