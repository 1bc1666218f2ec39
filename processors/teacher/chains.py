"""The rejections that end a hardening chain, which is a sequence of successively harder rewrites by the teacher."""

from ...schemas.outcomes import Rejection, RejectionReason

_CHAIN_ENDS = {
    RejectionReason.UNSOLVABLE: "unsolvable",
    RejectionReason.WRONG_DIRECTION: "easier",
    RejectionReason.DUPLICATE: "repeat",
    RejectionReason.NEAR_DUPLICATE: "repeat",
}


def get_chain_end(rejection: Rejection) -> str | None:
    """Return the parent's `chain_end` value after `rejection` of the next round, or None if a retry may succeed."""
    return _CHAIN_ENDS.get(rejection.reason)
