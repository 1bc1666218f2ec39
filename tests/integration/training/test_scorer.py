from datetime import UTC, datetime
from unittest.mock import Mock

import pytest

from funicular.schemas.checkpoints import CheckpointRow
from funicular.schemas.problem import Pool
from funicular.training import pass_rate_predictor
from funicular.training.pass_rate_predictor import PassRatePredictor
from funicular.training.registry import RoundSkippedError, roll_back_checkpoint
from funicular.training.rounds import train

# The prefixes have equal length, so the statement-length baseline cannot separate them.
EASY_PREFIX, HARD_PREFIX = "Count the kite kite", "Count the moss moss"


async def test_scorer_beats_length_baseline_and_predictor_follows_promotion_and_rollback(tiny_home):
    tiny_home.add_problems(80, Pool.RETIRED, 1.0, prefix=EASY_PREFIX)
    tiny_home.add_problems(80, Pool.TRAIN, 0.0, prefix=HARD_PREFIX)
    easy_problem, hard_problem = tiny_home.create_problem(EASY_PREFIX), tiny_home.create_problem(HARD_PREFIX)
    predictor = PassRatePredictor(tiny_home.lake, tiny_home.create_settings(), poll_interval_s=0)
    assert await predictor.predict_pass_rate(easy_problem) is None

    settings = tiny_home.create_settings(held_out_share=0.25)
    checkpoint = train("scorer", settings)
    assert checkpoint.promoted and checkpoint.score > 0.95 and checkpoint.parent_score < 0.7
    assert await predictor.predict_pass_rate(easy_problem) > 0.7
    assert await predictor.predict_pass_rate(hard_problem) < 0.3
    assert train("scorer", settings).parent_score == checkpoint.score

    roll_back_checkpoint(tiny_home.lake, "scorer", "base")
    assert await predictor.predict_pass_rate(easy_problem) is None


async def test_failing_scorer_is_reported_and_retried(home, monkeypatch, caplog):
    checkpoint = CheckpointRow(
        id="scorer-1", kind="scorer", path="/scorer", promoted=True, created_at=datetime.now(UTC)
    )
    home.lake.append_rows("checkpoints", [checkpoint])
    outcomes = [RuntimeError("Traceback\nCUDA out of memory"), [0.5]]
    monkeypatch.setattr(pass_rate_predictor, "predict_pass_rates", Mock(side_effect=outcomes))
    predictor = PassRatePredictor(home.lake, home.create_settings(), poll_interval_s=0)
    assert [await predictor.predict_pass_rate(home.create_problem()) for _ in outcomes] == [None, 0.5]
    assert "CUDA out of memory" in caplog.text and "training.scorer_device" in caplog.text


@pytest.mark.parametrize(
    ("row_count", "expected_message"), [(10, "needs 40 graded rows"), (60, "needs both passes and failures")]
)
def test_round_is_skipped_with_insufficient_data(home, row_count, expected_message):
    home.add_problems(row_count)
    with pytest.raises(RoundSkippedError, match=expected_message):
        train("scorer", home.create_settings())
