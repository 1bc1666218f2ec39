"""Tells the user, at the start of a run, how many of the waiting seeds cannot be rewritten."""

import logging

from ...infra.lake import Lake
from ...infra.lake.queries.seeds import sample_unfinished_seeds
from ...processors.steering.rewrite_rules import RewriteRules

_MAX_SAMPLE_SIZE = 1000  # the analysis of a seed holds the GIL for up to a millisecond

log = logging.getLogger(__name__)


def report_unrewritable_seeds(lake: Lake, rules: RewriteRules, are_skipped: bool) -> None:
    """Log their number, unless it is 0. Above `_MAX_SAMPLE_SIZE` seeds, it is estimated from a sample. Blocks."""
    seeds, total_count = sample_unfinished_seeds(lake, _MAX_SAMPLE_SIZE)
    if count := sum(not rules.can_rewrite_seed(seed) for seed in seeds):
        log.warning(
            "%s of %s new seeds cannot be rewritten without --teacher: they have no worked solution to take a hint "
            "from, and no number to compose with. %s",
            f"{count:,}" if len(seeds) == total_count else f"About {count * total_count // len(seeds):,}",
            f"{total_count:,}",
            "They add nothing to --rows, so they stay queued, unattempted."
            if are_skipped
            else "The student attempts them only to measure their pass rates; a run with --rows leaves them queued.",
        )
