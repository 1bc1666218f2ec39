"""A simulated teacher, solver, judge and ranker that answers the real prompts with known error rates.

Everything that the roles share, such as whether the teacher mislabelled a problem, is derived from the statement. So
`SimulatedTeacher.generate_reply` is a pure function.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from ...schemas.protocols import Completion, CompletionRequest, Message
from ...schemas.text import derive_random_seed
from .ledger_problems import Ledger, generate_statement

_PROMPT_KINDS_BY_PREFIX = {
    "You write new": "write",
    "You turn an": "task",
    "Write a brute force": "brute_force",
    "Write an efficient program": "efficient",
    "Review these generated": "review",
    "Solve the problem": "solve",
    "Sort the numbered": "rank",
    "Decide whether an attempt": "answer",
    "An attempt reached": "reasoning",
    "Decide whether a": "solvable",
}
_SUBJECTS = ("prealgebra", "algebra", "number_theory")
_DEFAULT_STEP_COUNT = 3  # for a statement that is not a ledger problem, such as a seed
_CHARS_PER_TOKEN = 4


def get_prompt_kind(system_prompt: str) -> str | None:
    """Return which of the teacher's prompts `system_prompt` is, or None for any other, such as the student's."""
    return next((kind for prefix, kind in _PROMPT_KINDS_BY_PREFIX.items() if system_prompt.startswith(prefix)), None)


@dataclass(frozen=True, kw_only=True)
class SimulatedTeacher:
    """A `Model` that writes, solves, judges and ranks the problems of `ledger_problems`."""

    mislabel_rate: float = 0.3  # the probability of a wrong label; no problem is both mislabelled and ill-posed
    program_error_rate: float = 0.5  # the probability that a mislabelled problem's program has the same error
    ill_posed_rate: float = 0.1
    judge_detection_rate: float = 0.8  # the probability that the judge detects an ill-posed problem
    repeated_error_rate: float = 0.2  # the probability that a blind solution repeats the teacher's wrong answer
    repeated_assumption_rate: float | None = None  # the same for ill-posed problems; defaults to `repeated_error_rate`
    systematic_error_rate: float = 0.0  # the probability that all blind solutions repeat a flawed problem's label
    solver_accuracy: float = 0.85  # the probability that any other blind solution is correct
    program_rate: float = 1.0  # the probability that a maths problem has a program
    tie_rate: float = 0.0  # the probability that a child has its parent's step count, whatever the agent
    wrong_direction_rate: float = 0.0  # the probability that its step count changes in the wrong direction
    thinking_tokens: int = 500  # added to the token count of every reply
    name: str = "simulated-teacher"

    def generate_reply(self, messages: Sequence[Message | dict[str, str]], seed: object, index: int = 0) -> str:
        """Return the text of sample `index`. `messages` may be the dictionaries of an OpenAI request."""
        system_prompt, *_, user_prompt = (
            message["content"] if isinstance(message, dict) else message.content for message in messages
        )
        rng = Random(derive_random_seed(seed, index, user_prompt))
        match get_prompt_kind(system_prompt):
            case "write":
                return self._write_problem(system_prompt, user_prompt, rng)
            case "task":
                return "<program>none</program>"
            case "solve":
                return self._solve_problem(system_prompt, user_prompt, rng)
            case "solvable":
                return self._judge_solvability(user_prompt)
            case "rank":
                return _rank_problems(user_prompt)
            case "answer":
                return _judge_answer(user_prompt)
            case "reasoning":
                return _judge_reasoning(user_prompt)
            case _:
                raise ValueError(f"not a teacher prompt: {system_prompt[:80]!r}")

    async def complete(self, request: CompletionRequest) -> list[Completion]:
        prompt_tokens = sum(len(message.content) for message in request.messages) // _CHARS_PER_TOKEN
        texts = [self.generate_reply(request.messages, request.seed, index) for index in range(request.n)]
        return [
            Completion(
                text=text,
                prompt_tokens=0 if index else prompt_tokens,
                completion_tokens=len(text) // _CHARS_PER_TOKEN + self.thinking_tokens,
            )
            for index, text in enumerate(texts)
        ]

    def _get_label_error(self, statement: str) -> int:
        """Return the offset, 0 or 1, of a well-posed problem's label from its correct answer."""
        return int(_hash_to_probability("mislabelled", statement) * (1 - self.ill_posed_rate) < self.mislabel_rate)

    def _write_problem(self, system_prompt: str, user_prompt: str, rng: Random) -> str:
        is_code = "Python problems" in system_prompt
        step_change = ("write a harder" in system_prompt) - ("clearly easier" in system_prompt)
        if self.tie_rate or self.wrong_direction_rate:
            rates = (self.tie_rate, self.wrong_direction_rate)
            (step_change,) = rng.choices((0, -step_change or 3, step_change), (*rates, 1 - sum(rates)))
        step_count = max(1, _count_steps(_get_section(user_prompt, "original")) + step_change)
        statement = generate_statement(rng, step_count, is_code, is_ill_posed=rng.random() < self.ill_posed_rate)
        ledger = Ledger.from_statement(statement)
        label_error = self._get_label_error(statement) if ledger.is_well_posed else 0
        program_error = label_error if rng.random() < self.program_error_rate else 0
        if is_code:
            sections = {"program": ledger.build_function(program_error), "tests": ledger.build_tests(label_error)}
        else:
            has_program = rng.random() < self.program_rate
            program = f"{ledger.build_script(program_error)}\nprint(count)" if has_program else "none"
            sections = {"program": program, "answer": str(ledger.compute_count() + label_error)}
        return "\n".join(f"<{tag}>{text}</{tag}>" for tag, text in (sections | {"statement": statement}).items())

    def _solve_problem(self, system_prompt: str, statement: str, rng: Random) -> str:
        ledger = Ledger.from_statement(statement)
        error = self._sample_solution_error(ledger, statement, rng)
        if "in Python" in system_prompt:
            return f"Apply each step in turn.\n```python\n{ledger.build_function(error)}\n```"
        answer = ledger.compute_count() + error
        return f"Apply the {len(ledger.steps)} steps in turn to {ledger.start}.\n\\boxed{{{answer}}}"

    def _sample_solution_error(self, ledger: Ledger, statement: str, rng: Random) -> int:
        is_systematic = _hash_to_probability("trap", statement) < self.systematic_error_rate
        if not ledger.is_well_posed:
            rate = self.repeated_error_rate if self.repeated_assumption_rate is None else self.repeated_assumption_rate
            # The other solutions rarely agree with each other, so no competing answer gains votes.
            return 0 if is_systematic or rng.random() < rate else rng.randrange(2, 1000)
        label_error = self._get_label_error(statement)
        if label_error and (is_systematic or rng.random() < self.repeated_error_rate):
            return label_error
        # There are few possible errors, so independent wrong solutions can agree.
        return 0 if rng.random() < self.solver_accuracy else rng.choice((-2, -1, 10))

    def _judge_solvability(self, user_prompt: str) -> str:
        statement = _get_section(user_prompt, "problem")
        is_ill_posed = not Ledger.from_statement(statement).is_well_posed
        is_detected = is_ill_posed and _hash_to_probability("caught", statement) < self.judge_detection_rate
        verdict, missing_information = ("unsolvable", "one amount") if is_detected else ("solvable", "nothing")
        return (
            f"<reason>I read each step.</reason><missing>{missing_information}</missing>"
            f"<verdict>{verdict}</verdict><confidence>0.9</confidence>"
        )


def _rank_problems(user_prompt: str) -> str:
    """Rank the problems by their number of steps."""
    statements = re.findall(r"<problem>\n(.*?)\n</problem>", user_prompt, re.DOTALL)
    numbers_by_step_count: dict[int, list[str]] = {}
    ratings = []
    for number, statement in enumerate(statements, start=1):
        step_count = _count_steps(statement)
        numbers_by_step_count.setdefault(step_count, []).append(str(number))
        subject = _SUBJECTS[derive_random_seed(statement) % len(_SUBJECTS)]
        ratings.append(f"{number} | {min(10, step_count / 2)} | {subject} | running totals")
    order = " < ".join(" = ".join(numbers) for _, numbers in sorted(numbers_by_step_count.items()))
    return f"<order>{order}</order>\n<ratings>\n" + "\n".join(ratings) + "\n</ratings>"


def _judge_answer(user_prompt: str) -> str:
    attempt_words = re.findall(r"-?[\w.]*\w", _get_section(user_prompt, "attempt"))
    return f"<verdict>{'same' if _get_section(user_prompt, 'reference') in attempt_words else 'different'}</verdict>"


def _judge_reasoning(user_prompt: str) -> str:
    return f"<verdict>{'unsound' if 'guess' in _get_section(user_prompt, 'attempt') else 'sound'}</verdict>"


def _get_section(prompt: str, tag: str) -> str:
    return prompt.rpartition(f"</{tag}>")[0].rpartition(f"<{tag}>")[2].strip()


def _count_steps(statement: str) -> int:
    try:
        return len(Ledger.from_statement(statement).steps)
    except ValueError:
        return _DEFAULT_STEP_COUNT


def _hash_to_probability(salt: str, statement: str) -> float:
    return derive_random_seed(salt, statement) / 2**63
