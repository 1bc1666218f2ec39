"""`funicular estimate`: project the tokens, cost, duration and seed coverage of a run from a small sample."""

import argparse
import logging

from ...processors.steering.limits import describe_reached_limit
from ...schemas.errors import UserError
from ...schemas.estimation import RunPlan
from ...schemas.problem import Engine
from ...schemas.settings import Settings
from ..config.loading import describe_saved_limits, load_settings
from ..config.prices import check_prices
from ..reporting.spending import describe_spending
from . import run
lazy from ...processors.estimation.intervals import estimate_run
lazy from ..estimation.report import encode_estimate, format_estimate
lazy from ..estimation.sample_inputs import read_sample_inputs
lazy from ..estimation.sample_run import Sampler
lazy from ..pipeline_run import check_order_settings

_DEFAULT_SAMPLE_ROWS = 100
_MIN_SAMPLE_ROWS = 20
_ROWS_PER_SAMPLE_ROW = 10

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    run.add_arguments(parser)
    parser.add_argument(
        "--sample-rows",
        type=int,
        metavar="N",
        help=f"Rows in the sample (default: a tenth of the run, from {_MIN_SAMPLE_ROWS} to {_DEFAULT_SAMPLE_ROWS})",
    )
    parser.add_argument(
        "--sample-minutes", type=float, default=30, metavar="M", help="Time limit of the sample (default: 30)"
    )
    parser.add_argument("--json", action="store_true", help="Print one JSON object")


def main(args: argparse.Namespace) -> int:
    settings = load_settings(args)
    _check_arguments(args, settings)
    if saved_limits := describe_saved_limits(args):
        log.info("%s", saved_limits)
    inputs = read_sample_inputs(settings, args.seeds, args.holdout, args.tasks)
    if reached_limit := describe_reached_limit(settings, inputs.statistics):
        raise UserError(f"the run would do nothing, because the factory has {reached_limit}; raise the limit")
    row_count = args.sample_rows or _get_default_sample_size(settings, inputs.statistics.matching)
    log.info("Running a sample of %s rows in a temporary home", f"{row_count:,}")
    sampler = Sampler(settings, inputs, row_count, args.sample_minutes)
    sample, result = sampler.run_sample()
    matching_count = sum(outcome.matches_order for outcome in sample.outcomes)
    spending = describe_spending(sampler.usage, matching_count, settings)
    log.info("The sample has %s rows (%s). %s", f"{matching_count:,}", result.reason, spending)
    if result.failure_message or not matching_count:
        cause = result.failure_message or "the sample has no row; raise --sample-minutes or the budget"
        log.error("funicular: there is no estimate: %s", cause)
        return 1
    if matching_count < _MIN_SAMPLE_ROWS:
        log.warning("With fewer than %d rows in the sample, the interval is unreliable", _MIN_SAMPLE_ROWS)
    plan = RunPlan(settings=settings, statistics=inputs.statistics, seed_count=inputs.count_usable_seeds(settings))
    estimate = estimate_run(plan, sample)
    if {outcome.engine for outcome in sample.outcomes if outcome.stored} >= set(Engine):
        log.warning(
            "Both engines wrote rows, so the cost depends on their relative speed and on only %d teacher requests; "
            "budget for the high value, or raise --sample-rows",
            sum(outcome.engine == Engine.MODEL for outcome in sample.outcomes),
        )
    if settings.rows is not None and inputs.statistics.matching + estimate.expected.rows < settings.rows:
        log.warning("The run is projected to stop before --rows, at another limit or with no parent left to rewrite")
    print(
        encode_estimate(estimate, inputs, matching_count, sampler.usage)
        if args.json
        else format_estimate(estimate, inputs)
    )
    return 0


def _check_arguments(args: argparse.Namespace, settings: Settings) -> None:
    if args.sample_rows is not None and args.sample_rows < 1:
        raise UserError(f"--sample-rows must be at least 1, not {args.sample_rows}")
    if not 0 < args.sample_minutes < float("inf"):
        raise UserError(f"--sample-minutes must be finite and above 0, not {args.sample_minutes:g}")
    if settings.has_trainer:
        raise UserError("the trainer determines the size of its run; to estimate a number of rows, set --student SPEC")
    if settings.measure:
        raise UserError("estimate projects the generation of rows, and --measure generates none")
    if not any((settings.rows, settings.minutes, settings.max_tokens, settings.max_cost)):
        raise UserError("the run has no limit; set --rows, --minutes, --max-tokens or --max-cost")
    check_order_settings(settings)
    check_prices(settings)
    if args.stages is not None:
        log.warning("--stages is ignored: the estimate is for one worker that runs every stage")


def _get_default_sample_size(settings: Settings, stored_count: int) -> int:
    if settings.rows is None:
        return _DEFAULT_SAMPLE_ROWS
    return min(_DEFAULT_SAMPLE_ROWS, max(_MIN_SAMPLE_ROWS, (settings.rows - stored_count) // _ROWS_PER_SAMPLE_ROW))
