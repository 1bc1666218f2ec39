"""How a worker's run ended."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..monitoring.dead_letter_causes import DeadLetterCause


@dataclass(frozen=True)
class StopResult:
    reason: str
    is_success: bool = True
    dead_letter_count: int = 0  # the dead letters of all workers that have not been replayed
    dead_letter_causes: Sequence[DeadLetterCause] = ()
    failed_event_count: int = 0  # valid events that became dead letters in this worker

    @property
    def failure_message(self) -> str | None:
        """Why the run counts as failed, or None if it succeeded."""
        if not self.is_success:
            return self.reason
        if self.failed_event_count:
            return f"{self.failed_event_count:,} valid events became dead letters before the run ended ({self.reason})"
        return None
