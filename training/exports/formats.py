"""The export formats: how each reads its rows and converts them to records."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from msgspec import Struct

from ...infra.lake.queries.snapshot import Snapshot
from ...infra.models.normalization import normalize_completion
from ...schemas.problem import Agent, Domain
from ...schemas.protocols import Completion
from ..reference_completion import build_reference_completion, get_reference_reasoning
from .chats import ChatBuilder, ReasoningStyle
from .guessing import can_be_guessed
from .records import (
    ChainRecord,
    ChainRound,
    DpoRecord,
    ProblemLabels,
    RlRecord,
    SftRecord,
    ThinkingDpoRecord,
    ThinkingSftRecord,
    VerlExtraInfo,
    VerlRecord,
    VerlRewardModel,
)
from .rows import ExportRow, read_rows, read_rows_by_family, read_rows_with_wrong_responses

type RecordsWithRows = Iterator[tuple[Struct, ExportRow]]  # the dataset card counts each record by its row's labels


class ExportFormat(Struct, frozen=True):
    """The record type of a format, and the functions that produce its records.

    `read_rows` takes a snapshot and the minimum attempt count. `build_records` takes the rows, a counter in which
    it counts the rows that the format cannot use by reason, and the builder of chat messages.
    """

    record_type: type[Struct]
    read_rows: Callable[[Snapshot, int], Iterator[ExportRow]]
    build_records: Callable[[Iterable[ExportRow], Counter[str], ChatBuilder], RecordsWithRows]
    description: str
    thinking_record_type: type[Struct] | None = None  # set if the records contain assistant messages

    def get_record_type(self, reasoning_style: ReasoningStyle) -> type[Struct]:
        has_thinking_field = reasoning_style is ReasoningStyle.THINKING
        return self.thinking_record_type if has_thinking_field and self.thinking_record_type else self.record_type


def _build_sft_records(rows: Iterable[ExportRow], omission_counts: Counter[str], chats: ChatBuilder) -> RecordsWithRows:
    for row, completion in _attach_reference_completions(rows, omission_counts):
        reasoning = get_reference_reasoning(row)
        # A reasoning model's template renders a reply without reasoning as an empty think block, and a file cannot
        # exclude that from the loss. The worked solution therefore fills the block.
        messages = chats.build_conversation(row, completion, reasoning or completion)
        yield SftRecord(messages, row.answer, reasoning, **_get_labels(row)), row


def _build_rl_records(rows: Iterable[ExportRow], omission_counts: Counter[str], chats: ChatBuilder) -> RecordsWithRows:
    for row in _filter_rewardable_rows(rows, omission_counts):
        yield RlRecord(chats.build_prompt(row), row.answer, chats.reasoning_format.value, **_get_labels(row)), row


def _build_verl_records(
    rows: Iterable[ExportRow], omission_counts: Counter[str], chats: ChatBuilder
) -> RecordsWithRows:
    for index, row in enumerate(_filter_rewardable_rows(rows, omission_counts)):
        reward_model = VerlRewardModel("rule", (row.tests or "") if row.domain == Domain.CODE else row.answer)
        extra_info = VerlExtraInfo(index, row.statement, row.answer, chats.reasoning_format.value, **_get_labels(row))
        yield VerlRecord("funicular", chats.build_prompt(row), row.domain, reward_model, extra_info), row


def _build_dpo_records(rows: Iterable[ExportRow], omission_counts: Counter[str], chats: ChatBuilder) -> RecordsWithRows:
    for row, completion in _attach_reference_completions(rows, omission_counts):
        wrong_reply = normalize_completion(Completion(text=row.wrong_response or ""))
        if not wrong_reply.text.strip():
            omission_counts["no finished, wrong attempt"] += 1
            continue
        chosen_reasoning, rejected_reasoning = get_reference_reasoning(row), wrong_reply.reasoning
        if not (chosen_reasoning and rejected_reasoning):  # otherwise DPO would learn the presence of reasoning
            chosen_reasoning = rejected_reasoning = ""
        chosen = chats.build_reply(completion, chosen_reasoning)
        rejected = chats.build_reply(wrong_reply.text, rejected_reasoning)
        yield DpoRecord(chats.build_prompt(row), chosen, rejected, rejected_truncated=False, **_get_labels(row)), row


def _build_chain_records(
    rows: Iterable[ExportRow], omission_counts: Counter[str], chats: ChatBuilder
) -> RecordsWithRows:
    """Yield a record for each maximal path of `increase` rewrites in `rows`. Paths that fork share a prefix."""
    for _, family_rows in groupby(rows, key=lambda row: row.root_id):
        family = {row.id: row for row in family_rows}
        parent_by_child_id = {
            row.id: family[row.parent_id]
            for row in family.values()
            if row.agent == Agent.INCREASE and row.parent_id in family
        }
        parent_ids = {parent.id for parent in parent_by_child_id.values()}
        omission_counts["in no chain"] += len(family.keys() - parent_by_child_id.keys() - parent_ids)
        for leaf in (family[child_id] for child_id in parent_by_child_id if child_id not in parent_ids):
            path = [leaf]
            while path[-1].id in parent_by_child_id:
                path.append(parent_by_child_id[path[-1].id])
            rounds = tuple(map(_build_chain_round, reversed(path)))
            yield ChainRecord(leaf.id, leaf.root_id, rounds, leaf.chain_end or ""), leaf


def _build_chain_round(row: ExportRow) -> ChainRound:
    solution, reasoning = build_reference_completion(row) or "", get_reference_reasoning(row)
    return ChainRound(row.statement, row.answer, solution, reasoning, row.strategy or "", **_get_labels(row))


def _attach_reference_completions(
    rows: Iterable[ExportRow], omission_counts: Counter[str]
) -> Iterator[tuple[ExportRow, str]]:
    for row in rows:
        if completion := build_reference_completion(row):
            yield row, completion
        else:
            omission_counts["no worked solution"] += 1


def _filter_rewardable_rows(rows: Iterable[ExportRow], omission_counts: Counter[str]) -> Iterator[ExportRow]:
    """Yield the rows that a reward function can check and that a guess is unlikely to pass."""
    for row in rows:
        if row.domain == Domain.CODE and not row.tests:
            omission_counts["no tests"] += 1
        elif row.checker is not None:
            omission_counts["only its task can check an answer"] += 1
        elif row.domain == Domain.MATH and can_be_guessed(row.statement, row.answer):
            omission_counts["the answer can be guessed"] += 1
        else:
            yield row


def _get_labels(row: ExportRow) -> dict[str, Any]:
    labels = {name: getattr(row, name) for name in ProblemLabels.__struct_fields__}
    labels["hint_fraction"] = row.hint_fraction or 0.0
    labels["complexity"] = -1 if row.complexity is None else row.complexity
    return labels | {name: labels[name] or "" for name in ("evidence", "tests", "task", "checker")}


_RL_DESCRIPTION = "Prompts with an answer or tests to reward against"

FORMATS = {
    "sft": ExportFormat(
        SftRecord, read_rows, _build_sft_records, "Problems with worked solutions, as chats", ThinkingSftRecord
    ),
    "rl": ExportFormat(RlRecord, read_rows, _build_rl_records, _RL_DESCRIPTION),
    "dpo": ExportFormat(
        DpoRecord,
        read_rows_with_wrong_responses,
        _build_dpo_records,
        "Worked solutions, each paired with a student's failure",
        ThinkingDpoRecord,
    ),
    "chains": ExportFormat(
        ChainRecord, read_rows_by_family, _build_chain_records, "Problems made harder round by round"
    ),
    "verl": ExportFormat(VerlRecord, read_rows, _build_verl_records, f"{_RL_DESCRIPTION}, in verl's layout"),
}
