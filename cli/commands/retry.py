"""`funicular retry`: replay dead letters, and verify again the problems that could not be verified."""

import argparse
import asyncio
import logging
from collections import Counter

from ...infra.kafka.cluster import Cluster, connect_cluster
from ...infra.models import ModelManager
from ...infra.sandbox import WasmSandbox
from ...schemas.events import Candidate
from ...schemas.settings import Settings
from ...streams.operations.retry import find_unverified_candidates, replay_dead_letters, reverify_candidates
from ..config.flags import add_location_flags, add_setting_flag
from ..config.home import open_existing_lake
from ..config.loading import load_settings

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_setting_flag(parser, "--judge", "judge.model", "SPEC")
    add_setting_flag(parser, "--solver", "solver.model", "SPEC")
    add_setting_flag(parser, "--ranker", "ranker.model", "SPEC")
    parser.add_argument("--only", choices=("dead", "unverified"), help="Retry only dead letters or unverified problems")
    add_location_flags(parser)


def main(args: argparse.Namespace) -> int:
    settings = load_settings(args)
    lake = open_existing_lake(settings)
    with connect_cluster(settings) as cluster:
        if args.only != "unverified":
            log.info("Replayed %s dead letters", f"{replay_dead_letters(cluster):,}")
        if args.only != "dead":
            candidates = find_unverified_candidates(lake, cluster)
            outcome_counts = asyncio.run(_verify_candidates(candidates, settings, cluster)) if candidates else Counter()
            outcomes = ", ".join(f"{outcome} {count:,}" for outcome, count in outcome_counts.most_common())
            log.info("Checked %s unverified problems again%s", f"{len(candidates):,}", outcomes and f": {outcomes}")
    log.info("A running factory processes them now, and a stopped factory in its next run")
    return 0


async def _verify_candidates(candidates: list[Candidate], settings: Settings, cluster: Cluster) -> Counter[str]:
    async with ModelManager(settings) as model_manager, WasmSandbox(settings.sandbox) as sandbox:
        roles = ("solver", "judge", "ranker")
        models = {role: model for role in roles if (model := await model_manager.open_model(role))}
        return await reverify_candidates(candidates, settings, open_existing_lake(settings), cluster, models, sandbox)
