from funicular.processors.teacher import get_chain_end
from funicular.schemas.outcomes import Rejection, RejectionReason


def test_only_unsolvable_easier_or_duplicate_child_ends_a_chain():
    assert {reason for reason in RejectionReason if get_chain_end(Rejection(reason))} == {
        RejectionReason.UNSOLVABLE,
        RejectionReason.WRONG_DIRECTION,
        RejectionReason.DUPLICATE,
        RejectionReason.NEAR_DUPLICATE,
    }
