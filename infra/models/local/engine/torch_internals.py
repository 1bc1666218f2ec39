"""All uses of private torch and transformers APIs, most of them for faster linear layers on the CPU.

These APIs can change in any release, so check this module first after an upgrade.
"""

from typing import Any

import torch
from torch import Tensor, nn


class _OneDnnLinear(nn.Module):
    """Stores bfloat16 weights in oneDNN's layout. `nn.Linear` converts them to that layout on every call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight = linear.weight[:0].clone()  # models read its dtype and device
        self._packed_weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 64)
        self._bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self._packed_weight, self._bias, "none", [], "")


class _FbgemmLinear(nn.Module):
    """Computes in float32 from packed float16 weights, which halves the memory that a decoding step reads."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight = linear.weight[:0].clone()
        self._packed_weight = torch.ops.quantized.linear_prepack_fp16(linear.weight.detach(), linear.bias)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.quantized.linear_dynamic_fp16(inputs, self._packed_weight)


def get_attention_implementation(model: Any) -> str:
    return model.config._attn_implementation


def has_native_bfloat16() -> bool:
    return torch.cpu._is_avx512_bf16_supported()


def pack_linear_layers(model: nn.Module, allow_float16_weights: bool) -> None:
    """Replace each `nn.Linear` with the fastest implementation that this CPU and torch build have for its dtype."""
    layer_classes: dict[torch.dtype, type[_OneDnnLinear | _FbgemmLinear]] = {}
    if torch.backends.mkldnn.is_available() and has_native_bfloat16():
        layer_classes[torch.bfloat16] = _OneDnnLinear
    if allow_float16_weights and _has_fbgemm():
        layer_classes[torch.float32] = _FbgemmLinear
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear and child.weight.dtype in layer_classes:
                setattr(parent, name, layer_classes[child.weight.dtype](child))


def _has_fbgemm() -> bool:
    return hasattr(torch.ops.quantized, "linear_prepack_fp16") and torch.backends.quantized.engine in ("x86", "fbgemm")
