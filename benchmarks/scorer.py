"""Measures how well the scorer predicts a real student's pass rates, by five-fold cross-validation over families.

The input is the lake of a finished run.
"""

import argparse
from collections import Counter, defaultdict
from random import Random

import numpy as np

from funicular.infra.lake import Lake
from funicular.infra.lake.queries.training import list_checkpoints
from funicular.processors.student_prompt import build_student_messages
from funicular.schemas.text import derive_random_seed
from funicular.training.scorer import compute_auc
from harness.runtime import call_in_runtime

FOLD_COUNT = 5
BOOTSTRAP_SAMPLE_COUNT = 1000


def predict_out_of_fold(rows, student_weights):
    prompts = [build_student_messages(row.statement, row.domain) for row in rows]
    root_ids, pass_rates = [row.root_id for row in rows], [row.pass_rate for row in rows]
    folds = [derive_random_seed("benchmark", root_id) % FOLD_COUNT for root_id in root_ids]
    return call_in_runtime("torch_scorer:predict_out_of_fold", student_weights, prompts, pass_rates, root_ids, folds)


def draw_bootstrap_samples(rows):
    """Return arrays of row indexes. Whole families are resampled, because their rows are not independent."""
    indexes_by_root_id, rng = defaultdict(list), Random(0)
    for index, row in enumerate(rows):
        indexes_by_root_id[row.root_id].append(index)
    families = list(indexes_by_root_id.values())
    return [np.concatenate(rng.choices(families, k=len(families))) for _ in range(BOOTSTRAP_SAMPLE_COUNT)]


def print_report(rows, predictions):
    pass_rates, samples = np.array([row.pass_rate for row in rows]), draw_bootstrap_samples(rows)
    scores_by_predictor = {
        "scorer": predictions,
        "statement length": np.array([-len(row.statement) for row in rows]),
        "rated difficulty": np.array([-row.difficulty for row in rows]),
    }
    print(f"{len(rows)} rows, {len({row.root_id for row in rows})} families, mean pass rate {pass_rates.mean():.1%}")
    print("| Predictor | AUC | 95% interval | Scorer minus predictor |\n|---|---|---|---|")
    bootstrap_aucs = {
        predictor: np.array([compute_auc(scores[sample], pass_rates[sample]) for sample in samples], float)
        for predictor, scores in scores_by_predictor.items()
    }
    for predictor, scores in scores_by_predictor.items():
        low, high = np.nanpercentile(bootstrap_aucs[predictor], [2.5, 97.5])
        difference_bounds = np.nanpercentile(bootstrap_aucs["scorer"] - bootstrap_aucs[predictor], [2.5, 97.5])
        difference = "" if predictor == "scorer" else "{:+.3f} to {:+.3f}".format(*difference_bounds)
        print(f"| {predictor} | {compute_auc(scores, pass_rates):.3f} | {low:.3f} to {high:.3f} | {difference} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", help="The lake of a run with a real student")
    parser.add_argument("--student", help="The student's weights, if the rows' checkpoint column does not name them")
    args = parser.parse_args()
    lake = Lake(args.lake)
    graded_rows = sorted(lake.read_rows("problems", "pass_rate IS NOT NULL"), key=lambda row: row.id)
    ((checkpoint_id, _),) = Counter(row.checkpoint for row in graded_rows).most_common(1)
    rows = [row for row in graded_rows if row.checkpoint == checkpoint_id]
    paths_by_id = {checkpoint.id: checkpoint.path for checkpoint in list_checkpoints(lake, "student")}
    print(f"Student: {checkpoint_id}")
    print_report(rows, predict_out_of_fold(rows, args.student or paths_by_id.get(checkpoint_id) or checkpoint_id))


if __name__ == "__main__":
    main()
