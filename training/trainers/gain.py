"""A first-order estimate of how much training on one example would lower the student's held-out loss."""

from collections.abc import Sequence

import torch

from ..trainer_inputs import Example, ProfiledModel
from .chat_encoding import ChatEncoder, EncodedExample
from .loading import add_lora_adapter, load_frozen_model, load_tokenizer

_LORA_RANK = 4
_MAX_COMPLETION_TOKENS = 2048

_estimators: dict[tuple[str, tuple[Example, ...]], "GradientSimilarity"] = {}


class GradientSimilarity:
    """The cosine similarity between an example's gradient and that of the held-out examples.

    A small gradient step on the example lowers the held-out loss in proportion to this similarity, so one backward
    pass replaces training and evaluating a student. The gradients are those of a new LoRA adapter: a random projection
    of the full gradients that is small enough to keep in memory.
    """

    def __init__(self, student: ProfiledModel, held_out_examples: Sequence[Example]) -> None:
        with torch.random.fork_rng():
            torch.manual_seed(0)
            self._model = add_lora_adapter(load_frozen_model(student.weights), _LORA_RANK)
        self._encoder = ChatEncoder(load_tokenizer(student.weights), self._model, student)
        rows = filter(None, map(self._encoder.encode_example, held_out_examples))
        self._held_out_gradient = torch.stack([self._compute_unit_gradient(row) for row in rows]).sum(0)

    def compute_similarity(self, example: Example) -> float:
        """Return the similarity, or 0 for an example that SFT would skip."""
        if (row := self._encoder.encode_example(example)) is None:
            return 0.0
        return float(torch.cosine_similarity(self._compute_unit_gradient(row), self._held_out_gradient, dim=0))

    def _compute_unit_gradient(self, row: EncodedExample) -> torch.Tensor:
        max_length = row.context_length + _MAX_COMPLETION_TOKENS
        token_ids, labels = torch.tensor([[row.input_ids], [row.labels]], device=self._model.device)[..., :max_length]
        parameters = [parameter for name, parameter in self._model.named_parameters() if "lora_B" in name]
        with torch.enable_grad():  # the GRPO trainer calls reward functions with gradients disabled
            gradients = torch.autograd.grad(self._model(input_ids=token_ids, labels=labels).loss, parameters)
        return torch.nn.functional.normalize(torch.cat([gradient.flatten().float() for gradient in gradients]), dim=0)


def estimate_gain(student: ProfiledModel, held_out_examples: tuple[Example, ...], example: Example) -> float:
    """Return the gain from training on `example`, from -1 to 1. The model stays loaded until `unload_estimator`."""
    key = student.weights, held_out_examples
    if key not in _estimators:
        unload_estimator()
        _estimators[key] = GradientSimilarity(student, held_out_examples)
    return _estimators[key].compute_similarity(example)


def unload_estimator() -> None:
    _estimators.clear()
    torch.cuda.empty_cache()
