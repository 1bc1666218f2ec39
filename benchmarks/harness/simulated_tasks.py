"""A small task with variants that have known bugs, and a model that answers the prompts about it."""

import re

from funicular.infra.simulation.teacher import get_prompt_kind
from funicular.schemas.protocols import Completion
from harness.teacher import ERROR_FREE_TEACHER

PROGRAM = """
def generate(complexity, rng):
    n = rng.randint(20, 200) * 3**complexity + rng.randrange(7)
    d = rng.randint(2, 9)
    count = n // d
    answer = d * count * (count + 1) // 2
    statement = f"Find the sum of the positive multiples of ${d}$ that are at most ${n}$."
    steps = [f"There are ${count}$ multiples.", f"Their sum is ${d} * {count} * {count + 1} / 2 = {answer}$."]
    return dict(statement=statement, answer=answer, steps=steps)
"""
_PARSER = """
import re
def solve(statement):
    d, n = map(int, re.findall(r"\\d+", statement))
    n -= "less than" in statement
"""
BRUTE_FORCE = _PARSER + "    return sum(range(d, n + 1, d))"
EFFICIENT_PROGRAM = _PARSER + "    return (n // d) * (d + n - n % d) // 2"


def format_task_reply(program=PROGRAM):
    return (
        "<plan>Sums of multiples.</plan><name>Multiple sums</name><subject>number_theory</subject>"
        f"<levels>0.5, 3</levels><program>{program}</program>"
    )


class TaskModel:
    """Answers every role correctly. `replies` overrides the reply to a kind of prompt with a function of the prompt."""

    name = "scripted"

    def __init__(self, **replies):
        self.prompts = []  # (kind, user prompt)
        self._replies = {
            "task": lambda _: format_task_reply(),
            "brute_force": lambda _: f"<program>{BRUTE_FORCE}</program>",
            "efficient": lambda _: f"<program>{EFFICIENT_PROGRAM}</program>",
            "review": lambda _: "<reason>They match.</reason><verdict>sound</verdict>",
        } | replies

    def generate_reply(self, messages, seed, index):
        texts = [message["content"] if isinstance(message, dict) else message.content for message in messages]
        kind, prompt = get_prompt_kind(texts[0]), texts[-1]
        self.prompts.append((kind, prompt))
        if kind == "solve" and "positive multiples" in prompt:
            return self._replies.get(kind, solve_statement)(prompt)
        if kind in self._replies and kind != "solve":
            return self._replies[kind](prompt)
        return ERROR_FREE_TEACHER.generate_reply(messages, seed, index)

    async def complete(self, request):
        return [Completion(text=self.generate_reply(request.messages, request.seed, i)) for i in range(request.n)]


def compute_answer(statement):
    step, limit = map(int, re.findall(r"\d+", statement))
    terms = range(step, limit + 1, step)
    return len(terms) * (terms[0] + terms[-1]) // 2


def solve_statement(statement):
    return f"Pair the terms. \\boxed{{{compute_answer(statement)}}}"
