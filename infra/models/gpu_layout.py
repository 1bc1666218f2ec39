"""Selects Qwen3 models that fit a machine's GPUs, and assigns the GPUs to the teacher, the student and training."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...schemas.errors import UserError
from ...schemas.settings.root import EXACT_TEACHER
from .gpus import Gpu

_CONTEXT_TOKENS = 40_960
_VLLM_MEMORY_FRACTION = 0.9
_SERVING_OVERHEAD_GIB = 2.0  # activations and CUDA graphs, on each GPU
_TRAINING_OVERHEAD_GIB = 4.0


class _ModelSize(NamedTuple):
    name: str
    weights_gib: float  # in bfloat16
    cache_kib_per_token: int

    @property
    def serving_gib(self) -> float:
        """The memory for the weights and for the KV cache of one full context."""
        return self.weights_gib + _CONTEXT_TOKENS * self.cache_kib_per_token / 2**20

    @property
    def training_gib(self) -> float:
        """An estimate for LoRA, which allows as much memory for activations as for the weights."""
        return 2 * self.weights_gib + _TRAINING_OVERHEAD_GIB


_MODELS = (
    _ModelSize("Qwen/Qwen3-32B", 61.1, 256),
    _ModelSize("Qwen/Qwen3-14B", 27.6, 160),
    _ModelSize("Qwen/Qwen3-8B", 15.3, 144),
    _ModelSize("Qwen/Qwen3-4B", 7.5, 144),
    _ModelSize("Qwen/Qwen3-1.7B", 3.3, 112),
    _ModelSize("Qwen/Qwen3-0.6B", 1.2, 112),
)
_TEACHERS, _STUDENTS = _MODELS[:4], _MODELS[2:]


class _Allocation(NamedTuple):
    gpu_indexes: range  # into the list of usable GPUs
    memory_fraction: float = _VLLM_MEMORY_FRACTION


class _Layout(NamedTuple):
    teacher: _Allocation | None
    student: _Allocation
    training: _Allocation


def plan_gpu_settings(gpus: Sequence[Gpu]) -> dict[str, Any]:
    """Return settings, by dotted name, for the first eight usable `gpus`. Raise `UserError` if no student fits.

    A GPU with less than half of the largest one's memory is not used. If no teacher fits, the exact engine teaches.
    """
    largest_gib = max(gpu.memory_gib for gpu in gpus)
    usable_gpus = [gpu for gpu in gpus if 2 * gpu.memory_gib >= largest_gib][:8]
    for layout in _list_layouts(len(usable_gpus)):
        if values := _fit_models(layout, usable_gpus):
            return values
    raise UserError(
        f"{_STUDENTS[-1].name} and its context do not fit in the {largest_gib:.0f} GiB that nvidia-smi reports: "
        "run `funicular init` without --gpu, and set student.model to a server's URL or a transformers name"
    )


def _list_layouts(gpu_count: int) -> list[_Layout]:
    """Return the layouts in order of preference. The last ones, for small GPUs, have no teacher."""
    if gpu_count == 1:
        gpu = range(1)
        return [
            _Layout(_Allocation(gpu, 0.5), _Allocation(gpu, 0.2), _Allocation(gpu, 0.25)),
            _Layout(None, _Allocation(gpu, 0.5), _Allocation(gpu, 0.45)),
            _Layout(None, _Allocation(gpu), _Allocation(gpu)),  # training is possible only while the factory is stopped
        ]

    def split_gpus(teacher_count: int) -> _Layout:
        teacher = _Allocation(range(teacher_count)) if teacher_count else None
        remaining = range(teacher_count, gpu_count)
        if len(remaining) == 1:
            return _Layout(teacher, _Allocation(remaining, 0.45), _Allocation(remaining, 0.5))
        student_count = (len(remaining) + 1) // 2
        return _Layout(teacher, _Allocation(remaining[:student_count]), _Allocation(remaining[student_count:]))

    # The tensor parallel size must divide the number of attention heads, so it is a power of two.
    return [split_gpus(4 if gpu_count >= 6 else 2 if gpu_count >= 4 else 1), split_gpus(0)]


def _fit_models(layout: _Layout, gpus: Sequence[Gpu]) -> dict[str, Any] | None:
    """Return the settings with the largest models that fit `layout`, or None if a role has no such model."""

    def get_memory_gib(allocation: _Allocation) -> float:
        return allocation.memory_fraction * min(gpus[index].memory_gib for index in allocation.gpu_indexes)

    def build_role_values(role: str, model: _ModelSize, allocation: _Allocation) -> dict[str, Any]:
        values = {"model": f"vllm:{model.name}", "gpus": [gpus[index].number for index in allocation.gpu_indexes]}
        if allocation.memory_fraction != _VLLM_MEMORY_FRACTION:
            values["vllm_args"] = ["--gpu-memory-utilization", str(allocation.memory_fraction)]
        return {f"{role}.{name}": value for name, value in values.items()}

    values: dict[str, Any] = {"teacher.model": EXACT_TEACHER}
    students = _STUDENTS
    if layout.teacher:
        capacity_gib = len(layout.teacher.gpu_indexes) * (get_memory_gib(layout.teacher) - _SERVING_OVERHEAD_GIB)
        if not (teacher := next((model for model in _TEACHERS if model.serving_gib <= capacity_gib), None)):
            return None
        values = build_role_values("teacher", teacher, layout.teacher)
        students = [model for model in _STUDENTS if model.weights_gib < teacher.weights_gib]
    serving_gib, training_gib = get_memory_gib(layout.student) - _SERVING_OVERHEAD_GIB, get_memory_gib(layout.training)
    for student in students:
        if student.serving_gib <= serving_gib and student.training_gib <= training_gib:
            if len(layout.student.gpu_indexes) > 1:
                values["student.tensor_parallel"] = 1  # one replica on each GPU
            values["training.gpus"] = [gpus[index].number for index in layout.training.gpu_indexes]
            return values | build_role_values("student", student, layout.student)
    return None
