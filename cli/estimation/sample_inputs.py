"""Reads what a run would start from, without writing to the factory's home or lake."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from random import Random
from statistics import fmean

from ...infra.lake import Lake
from ...infra.lake.queries.seeds import decode_problem, sample_unfinished_seeds
from ...infra.lake.queries.totals import read_statistics
from ...processors.estimation.request_profiles import create_planner
from ...processors.screening.hash_index import HashIndex
from ...schemas.problem import Problem
from ...schemas.settings import Settings
from ...schemas.statistics import PipelineStatistics
from ...streams.operations.ingestion import SHUFFLE_WINDOW
from ...training.exclusions import filter_excluded_problems
from ..pipeline_run import open_seed_files, open_starter_seeds
from ..seed_files import SeedFiles

# With these, the sample keeps the holdouts from the models, uses the active checkpoint, and can run a teacher's tasks.
_COPIED_TABLES = ("holdouts", "checkpoints", "tasks")
_MAX_ANALYSED_SEED_COUNT = 1000  # the analysis of a seed takes up to a millisecond


@dataclass(frozen=True, kw_only=True)
class SampleInputs:
    seeds: list[Problem]  # shuffled
    holdouts: list[Problem]
    total_seed_count: int
    waiting_seed_count: int  # the seeds that the factory has not processed
    statistics: PipelineStatistics
    lake: Lake | None  # the factory's, if it exists

    def copy_tables(self, sample_lake: Lake) -> None:
        for table_name in _COPIED_TABLES:
            if self.lake is not None and (rows := list(self.lake.read_rows(table_name))):
                sample_lake.append_rows(table_name, rows)

    def count_usable_seeds(self, settings: Settings) -> int:
        """Estimate how many waiting seeds the run can process. With `rows`, it skips those that it cannot rewrite."""
        if settings.rows is None:
            return self.waiting_seed_count
        can_rewrite_seed = create_planner(settings).rules.can_rewrite_seed
        return round(self.waiting_seed_count * fmean(map(can_rewrite_seed, self.seeds[:_MAX_ANALYSED_SEED_COUNT])))


def read_sample_inputs(
    settings: Settings, seed_paths: list[str], holdout_paths: list[str], task_names: list[str] | None
) -> SampleInputs:
    """Count all the seeds, and return those of the first shuffle window, which a run would process first."""
    seed_files = open_seed_files(settings, seed_paths, task_names)
    holdouts = list(SeedFiles(holdout_paths, settings.seeds, need_answer=False))
    lake = Lake(settings.lake_uri)
    has_lake = lake.exists()
    seen_ids = HashIndex()

    def skip_seen_seeds(seeds: Iterator[Problem]) -> Iterator[Problem]:
        return (seed for seed in seeds if not seen_ids.put(hash(seed.id), 1))

    stored_texts = lake.read_values("seeds", ["problem"]) if has_lake else ()
    stored_seeds, stored_count = _read_first_window(skip_seen_seeds(decode_problem(text) for (text,) in stored_texts))
    if seed_files is None and not stored_count:
        seed_files = open_starter_seeds(settings)
    new_seeds, new_count = _read_first_window(
        skip_seen_seeds(seed_files.interleave_files() if seed_files else iter(()))
    )
    seeds = list(chain(stored_seeds, new_seeds))
    Random(0).shuffle(seeds)
    return SampleInputs(
        seeds=filter_excluded_problems(lake, seeds) if has_lake else seeds,
        holdouts=holdouts,
        total_seed_count=stored_count + new_count,
        waiting_seed_count=new_count + (sample_unfinished_seeds(lake, 1)[1] if stored_count else 0),
        statistics=read_statistics(lake, settings.order, settings.required_attempts)
        if has_lake
        else PipelineStatistics(),
        lake=lake if has_lake else None,
    )


def _read_first_window(seeds: Iterator[Problem]) -> tuple[list[Problem], int]:
    """Return the first `SHUFFLE_WINDOW` of `seeds`, and the number of all."""
    window = list(islice(seeds, SHUFFLE_WINDOW))
    return window, len(window) + sum(1 for _ in seeds)
