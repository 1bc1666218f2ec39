"""`funicular preview`: apply one agent to a few seeds, without a broker or a student."""

import argparse
import asyncio
import logging
from collections import Counter
from itertools import islice

from ...processors.agents.registry import BUILTIN_AGENTS
from ...schemas.errors import UserError
from ...schemas.outcomes import Rejection
from ...schemas.problem import Agent, Engine, Problem
from ..config.flags import add_seed_flags, add_set_flag, add_setting_flag
from ..config.loading import load_settings
from ..reporting.json_lines import print_problem
from ..reporting.spending import describe_spending
from ..rewriting import STRATEGY_AGENTS, create_requests, process_requests, select_engine
from ..seed_files import SeedFiles

_DEFAULT_REQUIREMENT = "The exact engine needs a solution with arithmetic steps"
_EXACT_REQUIREMENTS = {
    Agent.REDUCE: "A hint needs a worked solution with several steps",
    Agent.INCREASE: "A composition needs several seeds with numeric answers",
}

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help=f"{', '.join(BUILTIN_AGENTS)}, or a plug-in's name")
    parser.add_argument("seeds", nargs="+", metavar="SEEDS", help="Seed files")
    parser.add_argument("--limit", type=int, default=10, metavar="N", help="Number of seeds to read (default: 10)")
    parser.add_argument("--draw", default="0", metavar="K", help="Random seed; another value gives other children")
    parser.add_argument(
        "--strategy",
        choices=STRATEGY_AGENTS,
        help="Use this rewrite even where another applies: hint for reduce, compose for increase",
    )
    add_setting_flag(parser, "--teacher", "teacher.model", "SPEC")
    add_seed_flags(parser)
    add_set_flag(parser)


def main(args: argparse.Namespace) -> int:
    settings = load_settings(args)
    if args.limit < 1:
        raise UserError("--limit must be at least 1")
    engine = select_engine(args.agent, args.strategy, settings)
    seeds = SeedFiles(args.seeds, settings.seeds)
    requests = islice(create_requests(seeds, args.agent, engine, args.strategy, args.draw, settings), args.limit)
    outcome_counts = Counter[str]()

    def report_outcome(outcome: Problem | Rejection) -> None:
        if isinstance(outcome, Rejection):
            outcome_counts[outcome.reason] += 1
            log.debug("%s: %s", outcome.reason, outcome.detail)
        else:
            outcome_counts["child"] += 1
            print_problem(outcome)

    usage = asyncio.run(process_requests(requests, engine, settings, report_outcome))
    seed_count = outcome_counts.total()
    child_count = outcome_counts.pop("child", 0)
    reasons = ", ".join(f"{reason} {count:,}" for reason, count in outcome_counts.most_common())
    log.info("%s of %s seeds gave a child%s", f"{child_count:,}", f"{seed_count:,}", reasons and f" ({reasons})")
    log.info("Yield %.0f%%. %s", 100 * child_count / (seed_count or 1), describe_spending(usage, child_count, settings))
    if not child_count and engine == Engine.EXACT:
        log.info("%s; for other problems, set --teacher", _EXACT_REQUIREMENTS.get(args.agent, _DEFAULT_REQUIREMENT))
    return 0
