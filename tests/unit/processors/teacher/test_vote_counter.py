import itertools

import pytest

from funicular.processors.teacher.vote_counter import VoteCounter

MAX_SAMPLES = 8


def count_votes(answers, required_margin, is_batched):
    """Count `answers` until the vote is decided. Return whether the claim was accepted, and the samples used."""
    votes = VoteCounter(required_margin, MAX_SAMPLES)
    while votes.required_sample_count:
        batch_size = votes.required_sample_count if is_batched else 1
        for answer in answers[votes.sample_count :][:batch_size]:
            if answer == "claim":
                votes.agreeing_completions.append(answer)
            else:
                votes.other_answers[answer] += 1
    return votes.is_accepted, votes.sample_count


@pytest.mark.parametrize("required_margin", [3, 4])
def test_batched_sampling_matches_sequential_sampling(required_margin):
    for answers in itertools.product(("claim", "a", "b"), repeat=MAX_SAMPLES):
        prefixes = [answers[:length] for length in range(MAX_SAMPLES + 1)]
        max_margin = max(prefix.count("claim") - max(prefix.count("a"), prefix.count("b")) for prefix in prefixes)
        is_accepted, sample_count = count_votes(answers, required_margin, is_batched=True)
        assert (is_accepted, sample_count) == count_votes(answers, required_margin, is_batched=False)
        assert is_accepted == (max_margin >= required_margin)
