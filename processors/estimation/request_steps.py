"""Divides the time that a sample spent at each server among its requests."""

from collections import Counter
from typing import NamedTuple

from ...schemas.estimation import SampleOutcome, SampleRun
from ...schemas.timing import COMMIT_INTERVAL_S

_ADMISSION_STAGE = "verify.teacher"
_DRAFT_SLICE_COUNT = 16  # a draft queues again for each of its programs, so concurrent drafts share the sandbox


class Step(NamedTuple):
    """One stage's model calls, its programs, or the transit before or after that stage."""

    server_index: int  # in `SampleRun.servers`
    service_s: float
    teacher_stage: str | None = None  # the stage, if its lag counts against the teacher's capacity
    tokens: int = 0
    cost: float = 0


class StepBuilder:
    """Divides a stage's model time by completion tokens, and its sandbox time and the transit time equally."""

    def __init__(self, sample: SampleRun) -> None:
        self._sample = sample
        self._model_indexes = {stage: index for index, model in enumerate(sample.models) for stage in model.service_s}
        self._has_drafts = any(outcome.is_task_draft for outcome in sample.outcomes)
        self._model_weights, self._sandbox_request_counts = Counter[str](), Counter[str]()
        for outcome in sample.outcomes:
            self._sandbox_request_counts.update(self._list_sandbox_stages(outcome))
            for usage in outcome.usage:
                self._model_weights[usage.stage] += usage.calls + usage.completion_tokens
        # The simulation adds the wait for the next commit, which is half an interval on average.
        self._transit_s = max(0, sum(sample.transit.service_s.values()) / len(sample.outcomes) - COMMIT_INTERVAL_S / 2)

    def build_steps(self, outcome: SampleOutcome) -> list[Step]:
        """Return the steps of `outcome` in order. The first and the last are transit."""
        sample, stages, sandbox_stages = self._sample, self._list_stages(outcome), self._list_sandbox_stages(outcome)
        sandbox_index = len(sample.models)
        steps = [transit_step := Step(sandbox_index + 1, self._transit_s / (len(stages) + 1))]
        for stage in stages:
            teacher_stage = stage if stage.endswith(".teacher") else None
            if stage in sandbox_stages and (sandbox_s := sample.sandbox.service_s.get(stage)):
                slice_count = _DRAFT_SLICE_COUNT if outcome.is_task_draft else 1
                slice_s = sandbox_s / self._sandbox_request_counts[stage] / slice_count
                steps += [Step(sandbox_index, slice_s, teacher_stage)] * slice_count
            if usages := [usage for usage in outcome.usage if usage.stage == stage]:
                index = self._model_indexes[stage]
                share = sum(usage.calls + usage.completion_tokens for usage in usages) / self._model_weights[stage]
                tokens, cost = sum(usage.tokens for usage in usages), sum(usage.cost for usage in usages)
                steps.append(Step(index, share * sample.models[index].service_s[stage], teacher_stage, tokens, cost))
            steps.append(transit_step)
        return steps

    def _list_stages(self, outcome: SampleOutcome) -> list[str]:
        """Return the stages with a model that `outcome` passed. A draft can be rejected before its first call."""
        stages = [usage.stage for usage in outcome.usage] + [_ADMISSION_STAGE] * outcome.is_task_draft
        return [stage for stage in dict.fromkeys(stages) if stage in self._model_indexes]

    def _list_sandbox_stages(self, outcome: SampleOutcome) -> list[str]:
        """Return the stages whose sandbox time `outcome` shares. A draft runs hundreds of programs, and a row one."""
        is_negligible = self._has_drafts and not outcome.is_task_draft
        return [stage for stage in self._list_stages(outcome) if not (is_negligible and stage == _ADMISSION_STAGE)]
