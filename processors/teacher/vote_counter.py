"""The count of blind solutions for and against a claimed answer, and the rule for when to stop sampling."""

from collections import Counter
from dataclasses import dataclass, field

from ...schemas.protocols import Completion


@dataclass
class VoteCounter:
    """Accepts the claimed answer once it has `required_margin` more votes than any other, within `max_samples`."""

    required_margin: int
    max_samples: int
    agreeing_completions: list[Completion] = field(default_factory=list)
    other_answers: Counter[str] = field(default_factory=Counter)
    uncomparable_count: int = 0  # counted against the claim, since each may equal the most common other answer
    no_answer_count: int = 0  # truncated, or without a final answer

    @property
    def sample_count(self) -> int:
        answer_count = len(self.agreeing_completions) + self.other_answers.total() + self.uncomparable_count
        return answer_count + self.no_answer_count

    @property
    def margin(self) -> int:
        return len(self.agreeing_completions) - max(self.other_answers.values(), default=0) - self.uncomparable_count

    @property
    def is_accepted(self) -> bool:
        return self.margin >= self.required_margin

    @property
    def required_sample_count(self) -> int:
        """The fewest further samples that could decide the vote either way, or 0 if it is decided."""
        samples_to_accept = self.required_margin - self.margin
        spare_sample_count = self.max_samples - self.sample_count - samples_to_accept
        if samples_to_accept <= 0 or spare_sample_count < 0:
            return 0
        # Each vote for the most common other answer lowers `spare_sample_count` by 2: it uses one sample, and one more
        # is needed to restore the margin.
        samples_to_reject = spare_sample_count // 2 + 1
        return min(samples_to_accept, samples_to_reject)
