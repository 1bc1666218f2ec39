"""Runs the adapter through verifiers' own plug-in loader, task views, wire data and scoring."""

import asyncio
import copy

import pytest
import verifiers.v1 as vf
from verifiers.v1.configs.env import SingleAgentEnvConfig
from verifiers.v1.graph import MessageNode
from verifiers.v1.trace import AgentInfo, ModelCall, TraceTask

from support.mock_feed import TOKEN


def load_environment(mock_feed, **task_options):
    taskset = {"id": "funicular-feed", "task": {"url": mock_feed.url, **task_options}}
    config = SingleAgentEnvConfig(taskset=taskset, agent={"runtime": {"type": "subprocess"}})
    assert TOKEN not in config.model_dump_json()
    return vf.load_environment(config)


def score_reply(environment, task, finish_reason="stop", **reply):
    """Score on a task that is rebuilt from its wire data, as in an environment worker, and return the trace."""
    task_type = type(environment.taskset).task_type()
    task = task_type(task_type.data_type().model_validate_json(task.data.model_dump_json()), task.config)
    trace = vf.Trace(
        task=TraceTask.from_task(task),
        agent=AgentInfo(config=environment.config.agent),
        nodes=[MessageNode(message=vf.AssistantMessage(**reply), sampled=True)],
        calls=[ModelCall(node=0, finish_reason=finish_reason)],
        ok=True,
    )
    asyncio.run(task.score(trace))
    asyncio.run(task.rescore(trace))
    assert TOKEN not in trace.model_dump_json()
    return trace


def test_the_default_harness_runs_no_code(mock_feed):
    [harness] = load_environment(mock_feed).config.agent_harnesses().values()
    assert not vf.load_harness(harness).EXECUTES_CODE


def test_skipped_tasks_are_not_sampled_and_a_group_shares_one_problem(mock_feed):
    environment = load_environment(mock_feed)
    assert not environment.taskset.bounded
    tasks = iter(environment.taskset)
    for _ in range(1000):  # as prime-rl resumes
        next(tasks)
    task = next(tasks)
    assert mock_feed.sample_counts == []
    copies = [copy.deepcopy(task), task.with_system_prompt("Be brief.")]
    group = [*copies, *(slot.task for slot in environment.slots(task, 3))]
    assert {(item.data.idx, item.data.id, item.data.prompt) for item in group} == {(1000, "p0", "What is 0 + 1?")}
    assert copies[1].data.system_prompt == "Be brief."
    assert mock_feed.sample_counts == [1]


def test_each_rollout_is_reported_once_with_its_step_and_truncation(mock_feed):
    environment = load_environment(mock_feed, problems_per_step=4)
    [task] = environment.taskset.skip(9).take(1)
    assert score_reply(environment, task, content="ab").reward == 1.0
    assert score_reply(environment, task, "length", reasoning_content="so").reward == 0.0
    assert mock_feed.list_rollouts() == [
        {"id": "p0", "completion": "ab", "truncated": False, "step": 2},
        {"id": "p0", "completion": "<think>\nso\n</think>\n\n", "truncated": True, "step": 2},
    ]


@pytest.mark.parametrize(("options", "is_dropped"), [({}, False), ({"unchecked_reward": None}, True)])
def test_an_unchecked_rollout_scores_zero_or_is_dropped(mock_feed, options, is_dropped):
    environment = load_environment(mock_feed, **options)
    trace = score_reply(environment, next(iter(environment.taskset)), content="unknown")
    assert (trace.reward, trace.is_dropped) == (0.0, is_dropped)
