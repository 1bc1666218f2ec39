"""Reads the candidate rows for training from one version of `problems`, and samples a batch from them."""

import math
from collections.abc import Iterable, Mapping
from itertools import filterfalse
from random import Random

from msgspec import Struct
from msgspec.structs import replace

from ..infra.lake import Lake
from ..infra.lake.queries.training import read_newest_diagnoses, read_reasoning
from ..processors.curriculum import Curriculum
from ..schemas.problem import HINT_STRATEGY, Pool, Problem
from ..schemas.settings import Settings
from ..schemas.settings.training import TrainingSettings
from ..schemas.tables import DiagnosisRow
from .exclusions import filter_excluded_problems
from .splits import FamilySplit

_MIN_CANDIDATES_PER_POOL = 5000
_CANDIDATES_PER_BATCH_ROW = 5
_MIN_HARD_SHARE = 0.25  # of the candidates; a smaller train pool is supplemented with the hardest rows of other pools


class DiagnosedProblem(Struct, frozen=True):
    """A problem with its newest diagnosis."""

    problem: Problem
    diagnosis: DiagnosisRow


class Pools(Struct, frozen=True, kw_only=True):
    """The rows of all pools that a round can train on or score on."""

    rows: list[DiagnosedProblem]  # training candidates: no held-out family and no excluded problem
    held_out: list[DiagnosedProblem]  # a fixed sample of the held-out families
    curriculum: Curriculum  # has observed the diagnoses of `rows`


def read_pools(lake: Lake, settings: Settings, version: int, required_ids: Iterable[str] = ()) -> Pools:
    """Read each pool's most recently diagnosed rows, up to a limit that does not apply to `required_ids`."""
    training, required_ids = settings.training, set(required_ids)
    remaining_capacity = dict.fromkeys(Pool, max(_MIN_CANDIDATES_PER_POOL, _CANDIDATES_PER_BATCH_ROW * training.rows))
    split = FamilySplit(lake, training.held_out_share)
    train_ids, test_ids = _split_problem_ids(lake, version, split)
    scoring_ids = set(sorted(test_ids)[: training.held_out_rows])  # ids are hashes, so this is a fixed random sample

    diagnoses: dict[str, DiagnosisRow] = {}
    for diagnosis in read_newest_diagnoses(lake):
        problem_id = diagnosis.problem_id
        if problem_id in scoring_ids:
            diagnoses[problem_id] = diagnosis
        elif problem_id in train_ids and (remaining_capacity[diagnosis.pool] > 0 or problem_id in required_ids):
            diagnoses[problem_id] = diagnosis
            remaining_capacity[diagnosis.pool] -= 1
    problems = lake.read_problems(diagnoses)  # from the newest version, which lacks only rows excluded since `version`
    allowed_problems = filter_excluded_problems(lake, list(filterfalse(split.is_mixed, problems.values())))
    rows = [DiagnosedProblem(problem, diagnoses[problem.id]) for problem in allowed_problems]
    rows.sort(key=lambda row: (row.diagnosis.created_at, row.problem.id))

    candidates = [row for row in rows if row.problem.id in train_ids]
    curriculum = Curriculum(settings.curriculum)
    for row in candidates:
        curriculum.observe_diagnosis(row.problem, row.diagnosis)
    held_out = sorted((row for row in rows if row.problem.id in scoring_ids), key=lambda row: row.problem.id)
    return Pools(rows=candidates, held_out=held_out, curriculum=curriculum)


def sample_batch(
    pools: Pools,
    candidates: list[DiagnosedProblem],
    settings: TrainingSettings,
    training_counts: Mapping[str, int],
    random_seed: int,
) -> list[DiagnosedProblem]:
    """Sample hard rows from the train pool and review rows from the retired pool.

    Review rows are problems that the student has already passed. Each row is weighted by `Curriculum.compute_value`.
    The weight of a row that was trained on n times, according to `training_counts`, is divided by (1 + n)².
    """
    curriculum, rng = pools.curriculum, Random(random_seed)

    def get_sampling_key(row: DiagnosedProblem) -> float:
        """Return an exponential variate. Sorting by it gives a weighted sample without replacement."""
        teaching_value = curriculum.compute_value(row.problem, row.diagnosis) + 1e-6
        return rng.expovariate(teaching_value / (1 + training_counts.get(row.problem.id, 0)) ** 2)

    def get_hardest_first_key(row: DiagnosedProblem) -> tuple[float, float]:
        pass_rate = math.inf if row.diagnosis.pass_rate is None else row.diagnosis.pass_rate
        return pass_rate, -curriculum.estimate_student_difficulty(row.problem, row.diagnosis)

    hard_share = 1 - settings.review_share
    max_hard_count = max(1, round(settings.rows * hard_share))
    min_hard_count = min(max_hard_count, math.ceil(len(candidates) * _MIN_HARD_SHARE))
    train_rows = sorted((row for row in candidates if row.diagnosis.pool == Pool.TRAIN), key=get_sampling_key)
    hard_rows = train_rows[:max_hard_count]
    if (missing_count := min_hard_count - len(hard_rows)) > 0:
        other_rows = (row for row in candidates if row.diagnosis.pool != Pool.TRAIN)
        hard_rows += sorted(other_rows, key=get_hardest_first_key)[:missing_count]

    batch_size = min(settings.rows, round(len(hard_rows) / hard_share))
    hard_ids = {row.problem.id for row in hard_rows}
    review_rows = [row for row in candidates if row.diagnosis.pool == Pool.RETIRED and row.problem.id not in hard_ids]
    return (hard_rows + sorted(review_rows, key=get_sampling_key) + train_rows[max_hard_count:])[:batch_size]


def attach_reasoning(lake: Lake, rows: list[DiagnosedProblem]) -> list[DiagnosedProblem]:
    """Return `rows` with their stored reasoning, which is too long to read for every candidate."""
    reasoning_by_id = read_reasoning(lake, [row.problem.id for row in rows])
    return [replace(row, problem=replace(row.problem, reasoning=reasoning_by_id.get(row.problem.id))) for row in rows]


def _split_problem_ids(lake: Lake, version: int, split: FamilySplit) -> tuple[set[str], set[str]]:
    """Return the ids in the train split, and those in the test split that have no hint, at `version` of `problems`."""
    train_ids, test_ids = set[str](), set[str]()
    columns = ["id", "root_id", "strategy"]
    for batch in lake.read_batches("problems", columns, version=version):
        for problem_id, root_id, strategy in zip(*(batch[column].to_pylist() for column in columns), strict=True):
            if not split.is_test(root_id):
                train_ids.add(problem_id)
            elif strategy != HINT_STRATEGY:
                test_ids.add(problem_id)
    return train_ids, test_ids
