"""`funicular eval`: compute pass@k on seed files, and hold their problems out of later training."""

import argparse
import asyncio
import logging
from itertools import islice

import msgspec
from rich.console import Console
from rich.table import Table

from ...infra.lake import Lake
from ...processors.plugins import load_plugins
from ...schemas.checkpoints import CheckpointKind, CheckpointRow
from ...schemas.errors import UserError
from ...schemas.problem import Problem
from ...schemas.settings import Settings
from ...streams.operations.holdouts import add_holdouts
from ...training import registry
from ...training.contamination import find_contaminated_ids
from ...training.evaluation import EvaluationResult, Score, breakdown, evaluate, find_student_checkpoint
from ...training.evaluation import score as compute_score
from ..config.flags import add_location_flags, add_seed_flags, add_setting_flag
from ..config.home import open_lake_for_holdouts
from ..config.loading import load_settings
from ..seed_files import SeedFiles

_MAX_SAMPLES = 1024

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="Seed files, in any format that `run` accepts")
    parser.add_argument("--checkpoint", help="A checkpoint id, a round number or base (default: the active checkpoint)")
    parser.add_argument("-k", "--k", type=int, action="append", help="Report pass@K; can be repeated (default: 1)")
    parser.add_argument("--samples", type=int, help="Attempts per problem (default: the largest K)")
    parser.add_argument("--limit", type=int, metavar="N", help="Score a deterministic sample of N problems per file")
    parser.add_argument("--json", action="store_true", help="Print one JSON line per score")
    add_setting_flag(parser, "--student", "student.model", "SPEC")
    add_seed_flags(parser)
    add_location_flags(parser)


def main(args: argparse.Namespace) -> int:
    settings = load_settings(args)
    load_plugins(settings.teaching)  # a plug-in task grades the attempts at its problems
    k_values = sorted(set(args.k or [1]))
    sample_count = k_values[-1] if args.samples is None else args.samples
    if not 1 <= k_values[0] <= k_values[-1] <= sample_count <= _MAX_SAMPLES:
        raise UserError(f"each --k must be from 1 to --samples, and --samples at most {_MAX_SAMPLES}")
    if sample_count > 1 and settings.student.temperature == 0:
        raise UserError("at temperature 0 all samples are identical; raise student.temperature, or use --samples 1")
    if args.limit is not None and args.limit < 1:
        raise UserError("--limit must be at least 1")

    problems_by_file = {path: _read_unique_problems(path, settings) for path in args.files}
    lake = open_lake_for_holdouts(settings)
    checkpoint = _select_checkpoint(lake, settings, args.checkpoint)
    all_problems = [problem for problems in problems_by_file.values() for problem in problems]
    if added_count := add_holdouts(lake, all_problems):
        log.info("%d more problems are held out of training, until `funicular holdout remove`", added_count)
    contaminated_ids = find_contaminated_ids(lake, registry.read_training_counts(checkpoint), all_problems)

    # Ids are hashes, so the lowest ids are a random sample that does not depend on the order of the file.
    selected_by_file = {
        path: sorted(problems, key=lambda problem: problem.id)[: args.limit]
        for path, problems in problems_by_file.items()
    }
    selected_problems = [problem for problems in selected_by_file.values() for problem in problems]
    results = iter(asyncio.run(evaluate(settings, selected_problems, checkpoint, sample_count)))
    model_name = checkpoint.id if checkpoint else settings.resolve_role("student").model
    for path, problems in selected_by_file.items():
        scores = _compute_scores(path, list(islice(results, len(problems))), contaminated_ids, k_values)
        if args.json:
            common_fields = {"file": path, "checkpoint": model_name, "samples": sample_count}
            for score in scores:
                print(msgspec.json.encode(common_fields | msgspec.structs.asdict(score)).decode())
        else:
            _print_table(f"{model_name} on {path}", scores)
    return 0


def _read_unique_problems(path: str, settings: Settings) -> list[Problem]:
    return list({seed.id: seed for seed in SeedFiles([path], settings.seeds)}.values())


def _select_checkpoint(lake: Lake, settings: Settings, name: str | None) -> CheckpointRow | None:
    if name is not None:
        return registry.find_checkpoint(lake, CheckpointKind.STUDENT, name)
    return asyncio.run(find_student_checkpoint(lake, settings))


def _compute_scores(
    path: str, results: list[EvaluationResult], contaminated_ids: set[str], k_values: list[int]
) -> list[Score]:
    """Return the scores of one file. `contaminated_ids` are scored separately, so they cannot inflate other scores."""
    clean_results = [result for result in results if result.problem.id not in contaminated_ids]
    contaminated_results = [result for result in results if result.problem.id in contaminated_ids]
    scores = breakdown(clean_results, k_values) if clean_results else []
    if contaminated_results:
        log.warning(
            "%s: the checkpoint was trained on %d of these problems, or on copies or children of them; "
            "they count only in the group `contaminated`",
            path,
            len(contaminated_results),
        )
        scores += [compute_score(contaminated_results, k, "contaminated") for k in k_values]
    return scores


def _print_table(title: str, scores: list[Score]) -> None:
    table = Table("", box=None)
    for heading in ("problems", "k", "pass@k", "95% interval", "ungraded", "out of tokens"):
        table.add_column(heading, justify="right")
    for score in scores:
        interval = f"{score.low:.1%} to {score.high:.1%}"
        cells = (score.problems, score.k, f"{score.rate:.1%}", interval, score.ungraded, score.truncated)
        table.add_row(score.group, *map(str, cells))
    print(title)
    Console(width=110).print(table)
