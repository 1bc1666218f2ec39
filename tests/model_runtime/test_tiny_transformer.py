"""The RL benchmark's sampler, whose rollouts share rows of the key-value cache."""

import torch

from harness.rl.digit_tasks import END
from harness.rl.torch_transformer import Transformer, encode_texts


def test_cached_sampling_uses_the_distributions_of_a_full_forward_pass(monkeypatch):
    torch.manual_seed(0)
    model, statements, distributions = Transformer(), ["R12=", "S98765="], []
    sample_tokens = torch.multinomial

    def record_distributions(probabilities, count):
        distributions.append(probabilities)
        return sample_tokens(probabilities, count)

    monkeypatch.setattr(torch, "multinomial", record_distributions)
    completions = model.sample_completions(statements, group_size=8, max_tokens=12)
    assert {completion.endswith(END) for completion in completions} == {False, True}
    for index, probabilities in enumerate(distributions):
        prefixes = [statements[row // 8] + text[:index] for row, text in enumerate(completions) if len(text) > index]
        tokens, mask = encode_texts(prefixes)
        expected = model(tokens)[torch.arange(len(prefixes)), mask.sum(1) - 1].softmax(1)
        # The sampler orders its rollouts by cache row.
        torch.testing.assert_close(probabilities.sort(0).values, expected.detach().sort(0).values, atol=1e-5, rtol=1e-4)
