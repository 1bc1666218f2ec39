"""Fake checkpoint rows, with no trained weights."""

import json
from datetime import UTC, datetime

from funicular.infra.lake.queries.training import list_checkpoints
from funicular.schemas.checkpoints import CheckpointRow
from funicular.training.registry import record_checkpoint


def record_fake_checkpoint(lake, checkpoint_id, base, kind="student", path="unused", **settings):
    """Record and promote the next round. `settings` go in its `settings` column."""
    row = CheckpointRow(
        id=checkpoint_id,
        kind=kind,
        path=str(path),
        promoted=True,
        round=len(list_checkpoints(lake, kind)) + 1,
        base=base,
        settings=json.dumps(settings),
        created_at=datetime.now(UTC),
    )
    return record_checkpoint(lake, row)
