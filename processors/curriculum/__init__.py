"""The curriculum manager, which estimates the student's ability and the value of generating each problem."""

from .embedding import embed_statement
from .manager import Curriculum, RewriteTarget, compute_pacing_gain

__all__ = ["Curriculum", "RewriteTarget", "compute_pacing_gain", "embed_statement"]
