"""The scorer's model: predicts a problem's pass rate from the student's hidden states on its prompt."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ...infra.models.local.engine.chat_format import ChatFormat
from ...schemas.errors import ServiceUnavailableError, UserError
from ...schemas.text import derive_random_seed
from ..trainer_inputs import ProfiledModel, Prompt
from .loading import get_compute_dtype, get_device, load_merged_model, load_tokenizer

_WEIGHTS_FILE = "scorer.safetensors"
_MAX_PROMPT_TOKENS = 2048
_MAX_BATCH_TOKENS = 2048
_LAYER_FRACTION = 2 / 3  # later layers specialize in next-token prediction, and encode less of the text's meaning
_L2_PENALTIES = (10.0, 100.0, 300.0, 1000.0, 3000.0, 10_000.0)
_FOLD_COUNT = 4


class FeatureExtractor:
    """The student's decoder, truncated to the first `_LAYER_FRACTION` of its layers."""

    def __init__(self, student_weights: str, template_arguments: dict[str, Any] | None = None) -> None:
        self.student_weights = student_weights
        self.template_arguments = template_arguments or {}
        model = load_merged_model(student_weights, get_compute_dtype())
        self._chat_format = ChatFormat(load_tokenizer(student_weights), model)
        self._model = model.get_decoder().eval().requires_grad_(False)
        self._model.layers = self._model.layers[: max(1, round(len(self._model.layers) * _LAYER_FRACTION))]
        try:
            self._model.to(get_device())
        except torch.OutOfMemoryError as error:
            raise ServiceUnavailableError("the scorer does not fit in the free memory of its GPU") from error

    def extract_features(self, prompts: Sequence[Prompt]) -> Tensor:
        """Return one row per prompt: its mean hidden state, concatenated with the hidden state of its last token."""
        token_ids = [self._tokenize_prompt(prompt) for prompt in prompts]
        pending_indexes = sorted(range(len(prompts)), key=lambda index: -len(token_ids[index]))
        features: dict[int, Tensor] = {}
        while pending_indexes:
            batch_size = max(1, _MAX_BATCH_TOKENS // len(token_ids[pending_indexes[0]]))
            batch_indexes, pending_indexes = pending_indexes[:batch_size], pending_indexes[batch_size:]
            # Causal attention never attends to right padding, so no attention mask is needed.
            input_ids = torch.nn.utils.rnn.pad_sequence([token_ids[index] for index in batch_indexes], batch_first=True)
            output = self._model(input_ids.to(self._model.device), use_cache=False)
            for index, padded_states in zip(batch_indexes, output.last_hidden_state.float().cpu(), strict=True):
                hidden_states = padded_states[: len(token_ids[index])]
                features[index] = torch.cat([hidden_states.mean(0), hidden_states[-1]])
        return torch.stack([features[index] for index in range(len(prompts))])

    def _tokenize_prompt(self, prompt: Prompt) -> Tensor:
        if not (token_ids := self._chat_format.encode_messages(prompt, self.template_arguments)):
            raise UserError(f"the chat template of {self.student_weights} rejects the student's prompt")
        return torch.tensor(token_ids[-_MAX_PROMPT_TOKENS:])


class LogisticHead:
    """Logistic regression on the features. A deeper network would overfit a few thousand rows."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.weight, self.bias = weight, bias

    def compute_logits(self, features: Tensor) -> Tensor:
        return features @ self.weight + self.bias

    @classmethod
    def from_training_data(cls, features: Tensor, pass_rates: Tensor, root_ids: Sequence[str]) -> Self:
        """Fit a head, with the L2 penalty chosen by cross-validation over the families in `root_ids`."""
        folds = torch.tensor([derive_random_seed("fold", root_id) % _FOLD_COUNT for root_id in root_ids])
        test_masks = [mask for mask in (folds == fold for fold in range(_FOLD_COUNT)) if mask.any() and not mask.all()]

        def compute_fold_loss(test_mask: Tensor, penalty: float) -> float:
            head = cls._fit_with_penalty(features[~test_mask], pass_rates[~test_mask], penalty)
            return float(_compute_loss(head.compute_logits(features[test_mask]), pass_rates[test_mask]))

        def compute_validation_loss(penalty: float) -> float:
            return sum(compute_fold_loss(test_mask, penalty) for test_mask in test_masks)

        best_penalty = min(reversed(_L2_PENALTIES), key=compute_validation_loss)  # a tie selects the larger penalty
        return cls._fit_with_penalty(features, pass_rates, best_penalty)

    @classmethod
    def _fit_with_penalty(cls, features: Tensor, pass_rates: Tensor, penalty: float) -> Self:
        """Fit on standardized features, and return the equivalent head for unstandardized ones."""
        mean, std = features.mean(0), features.std(0, correction=0).clamp(min=1e-4)
        standardized_features = (features - mean) / std
        head = cls(torch.zeros(features.shape[1], requires_grad=True), torch.zeros(1, requires_grad=True))
        optimizer = torch.optim.LBFGS([head.weight, head.bias], max_iter=60, line_search_fn="strong_wolfe")

        def evaluate_objective() -> Tensor:
            optimizer.zero_grad()
            data_loss = _compute_loss(head.compute_logits(standardized_features), pass_rates)
            loss = (data_loss + penalty / 2 * head.weight.square().sum()) / len(standardized_features)
            loss.backward()
            return loss

        optimizer.step(evaluate_objective)
        weight = head.weight.detach() / std
        return cls(weight, head.bias.detach() - mean @ weight)


class ValueNetwork:
    """The scorer: a `LogisticHead` on the features of a frozen student."""

    def __init__(self, extractor: FeatureExtractor, head: LogisticHead) -> None:
        self._extractor, self._head = extractor, head

    @classmethod
    def from_directory(cls, directory: str | Path) -> Self:
        with safe_open(Path(directory, _WEIGHTS_FILE), "pt") as file:
            head = LogisticHead(file.get_tensor("weight"), file.get_tensor("bias"))
            metadata = file.metadata()
        return cls(FeatureExtractor(metadata["student"], json.loads(metadata.get("template_arguments", "{}"))), head)

    def predict_pass_rates(self, prompts: Sequence[Prompt]) -> list[float]:
        if not prompts:
            return []
        return self._head.compute_logits(self._extractor.extract_features(prompts)).sigmoid().tolist()

    def save_weights(self, directory: Path) -> None:
        """Save the head's tensors, and the student's weights name and template arguments as metadata."""
        directory.mkdir(exist_ok=True)
        tensors = {"weight": self._head.weight, "bias": self._head.bias}
        template_arguments = json.dumps(self._extractor.template_arguments)
        metadata = {"student": self._extractor.student_weights, "template_arguments": template_arguments}
        save_file(tensors, directory / _WEIGHTS_FILE, metadata)


_load_network = lru_cache(maxsize=1)(ValueNetwork.from_directory)


def fit_scorer(
    student: ProfiledModel,
    prompts: Sequence[Prompt],
    pass_rates: Sequence[float],
    root_ids: Sequence[str],
    output_directory: Path,
) -> None:
    """Fit a value network to `pass_rates`, and save it in `output_directory`."""
    extractor = FeatureExtractor(student.weights, student.template_arguments)
    head = LogisticHead.from_training_data(extractor.extract_features(prompts), torch.tensor(pass_rates), root_ids)
    ValueNetwork(extractor, head).save_weights(output_directory)


def predict_pass_rates(directory: str, prompts: Sequence[Prompt]) -> list[float]:
    """Run the scorer that is saved in `directory`, and keep it loaded for the next call."""
    return _load_network(directory).predict_pass_rates(prompts)


def _compute_loss(logits: Tensor, pass_rates: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, pass_rates, reduction="sum")
