"""Coordinates the ranks of a job."""

import logging
import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, cast

import torch
from accelerate import PartialState

from ...infra.models.local.engine.device import detect_gpu
from ..distributed import get_world_size, is_main_process


def join_process_group(store_path: Path) -> None:
    """Join the ranks of this machine through the file `store_path`. A TCP store would listen on every interface."""
    rank, has_gpu = int(os.environ["RANK"]), detect_gpu()
    if rank:
        logging.getLogger("funicular").setLevel(logging.ERROR)
    if has_gpu:
        torch.cuda.set_device(rank)
    torch.distributed.init_process_group(
        "cuda:nccl,cpu:gloo" if has_gpu else "gloo", store_path.as_uri(), world_size=get_world_size(), rank=rank
    )


def map_on_main_process[Item, Result](
    function: Callable[[list[Item]], Sequence[Result]], items: list[Item]
) -> list[Result]:
    """Call `function` once, on rank 0 with the `items` of all ranks, and return the results for this rank's items."""
    if get_world_size() == 1:
        return list(function(items))
    items_by_rank: list[Any] = [None] * get_world_size()
    torch.distributed.all_gather_object(items_by_rank, items, group=_create_broadcast_group())
    results = run_on_main_process(lambda: function(list(chain.from_iterable(items_by_rank))))
    start = sum(map(len, items_by_rank[: torch.distributed.get_rank()]))
    return list(results[start : start + len(items)])


def run_on_main_process[Result](function: Callable[[], Result]) -> Result:
    """Run `function` on rank 0 while the other ranks wait, and return its result on every rank."""
    if get_world_size() == 1:
        return function()
    group = _create_broadcast_group()
    results: list[Any] = [function() if is_main_process() else None]
    torch.distributed.broadcast_object_list(results, group=group, group_src=0)
    return cast(Result, results[0])


@cache
def _create_broadcast_group() -> Any:
    """Create a process group with a long timeout. NCCL times out in minutes, but scoring can take hours."""
    PartialState(cpu=not detect_gpu())
    return torch.distributed.new_group(backend="gloo", timeout=timedelta(days=7))
