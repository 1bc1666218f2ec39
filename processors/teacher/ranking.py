"""The ranker role, which orders a list of problems by difficulty and assigns each a rating, a subject and skills."""

import re
from collections.abc import Mapping
from random import Random

from msgspec import Struct
from msgspec.structs import replace

from ...schemas.agents import AgentSpec, Direction
from ...schemas.outcomes import Rejection, RejectionReason
from ...schemas.problem import Agent, Domain, Problem, Subject
from ...schemas.protocols import Model
from ...schemas.settings.teaching import TeachingSettings
from ...schemas.text import derive_random_seed
from ..child_difficulty import estimate_child_difficulty
from .completions import request_parsed_reply
from .prompt_templates import PromptTemplates, render_messages
from .reply_parsing import extract_section, wrap_in_tag

# Models rarely report ties, so `Direction.SAME` also accepts ratings that differ by at most this much.
_MAX_SAME_LEVEL_DIFFERENCE = 1.0
_MIN_DIFFICULTY_STEP = 0.05
_MAX_SKILLS = 4
# number | difficulty | subject | skills
_RATING_LINE = re.compile(r"^[^\w\n]{0,4}(\d{1,3}) *\| *(\d{1,2}(?:\.\d+)?) *\|([^|\n]*)\|([^|\n]*)", re.MULTILINE)


class Ranking(Struct, frozen=True):
    """The ranker's result for one problem."""

    group: int  # 0 for the easiest; tied problems share a group
    difficulty: float
    subject: Subject | None
    skills: tuple[str, ...]


class Ranker:
    """Rates problems with `model`, and checks each child against the direction of its agent in `agents`."""

    def __init__(self, settings: TeachingSettings, agents: Mapping[str, AgentSpec], model: Model | None) -> None:
        self._settings = settings
        self._templates = PromptTemplates(settings.prompts)
        self._agents = agents
        self._model = model

    async def rank_problem(self, problem: Problem, parent: Problem | None) -> Problem | Rejection:
        """Return `problem` with a difficulty, a subject and skills. A seed (`parent` is None) is never rejected."""
        return await (self._rank_seed(problem) if parent is None else self._rank_child(problem, parent))

    async def rank_statements(self, statements: tuple[str, ...]) -> list[Ranking] | None:
        """Return a ranking for each of `statements`, or None with no usable reply. The model sees them shuffled."""
        shuffled_indexes = list(range(len(statements)))
        Random(derive_random_seed("shuffle", *statements)).shuffle(shuffled_indexes)
        numbered_statements = "\n".join(
            f"{number}. {wrap_in_tag('problem', statements[index])}"
            for number, index in enumerate(shuffled_indexes, start=1)
        )
        messages = render_messages(self._templates["rank"], problems=numbered_statements)
        rankings = await request_parsed_reply(
            self._model, messages, lambda text: _parse_rankings(text, len(statements)), self._settings.tries
        )
        return rankings and [rankings[shuffled_indexes.index(index)] for index in range(len(statements))]

    async def _rank_seed(self, seed: Problem) -> Problem:
        """Fill in the subject, skills and difficulty where the seed file gave none."""
        rankings = await self.rank_statements((seed.statement,))
        if rankings is None:
            return seed
        ranked_seed = _apply_subject_and_skills(seed, rankings[0])
        subject = ranked_seed.subject if seed.subject == Subject.OTHER else seed.subject
        seed = replace(seed, subject=subject, skills=seed.skills or ranked_seed.skills)
        return seed if seed.difficulty or seed.level else seed.with_difficulty(rankings[0].difficulty)

    async def _rank_child(self, child: Problem, parent: Problem) -> Problem | Rejection:
        agent = self._agents.get(child.agent)
        direction = agent.direction if agent else Direction.SAME
        if len(child.chain) >= self._settings.max_rounds:
            child = replace(child, chain_end="last_round")
        if self._model is None:
            return estimate_child_difficulty(child, parent, direction)
        rankings = await self.rank_statements((*child.chain[:-1], parent.statement, child.statement))
        if rankings is None:
            return Rejection(RejectionReason.UNVERIFIED, "the ranker gave no usable reply")
        parent_ranking, child_ranking = rankings[-2:]
        if error := _check_direction(direction, parent_ranking, child_ranking):
            detail = f"{error}: rated {child_ranking.difficulty:g} against {parent_ranking.difficulty:g}"
            # Another strategy can still be harder after a tie, so it has a reason that does not end the chain.
            is_tied = direction == Direction.HARDER and child_ranking.group == parent_ranking.group
            return Rejection(RejectionReason.TIED if is_tied else RejectionReason.WRONG_DIRECTION, detail)
        difficulty = _clamp_difficulty(direction, parent_ranking, child_ranking, parent)
        return _apply_subject_and_skills(child, child_ranking).with_difficulty(difficulty)


def _check_direction(direction: Direction, parent: Ranking, child: Ranking) -> str | None:
    """Return an error message if `child` did not move from `parent` in `direction`."""
    if direction == Direction.EASIER:
        return None if child.group < parent.group else "no easier than its parent"
    if direction == Direction.HARDER:
        return None if child.group > parent.group else "no harder than its parent"
    if child.group == parent.group or abs(child.difficulty - parent.difficulty) <= _MAX_SAME_LEVEL_DIFFERENCE:
        return None
    return "not at its parent's level"


def _clamp_difficulty(direction: Direction, parent_ranking: Ranking, child_ranking: Ranking, parent: Problem) -> float:
    """Return the child's rating, clamped to the side of the parent's difficulty that `direction` names.

    The ordering takes precedence because a model's ratings vary between requests and saturate on hard problems.
    """
    parent_difficulty = _get_parent_difficulty(parent, parent_ranking)
    if direction == Direction.EASIER:
        return min(child_ranking.difficulty, parent_difficulty * (1 - _MIN_DIFFICULTY_STEP))
    if direction == Direction.HARDER:
        return max(child_ranking.difficulty, parent_difficulty + _MIN_DIFFICULTY_STEP)
    return child_ranking.difficulty


def _get_parent_difficulty(parent: Problem, ranking: Ranking) -> float:
    """Return `parent.difficulty`, or `ranking.difficulty` if `parent` is a seed and the two differ by over a level.

    A seed file can use another scale, as MATH often does, and the children must not inherit that offset.
    """
    difficulty = parent.difficulty or ranking.difficulty
    is_off_scale = parent.agent == Agent.SEED and abs(difficulty - ranking.difficulty) > _MAX_SAME_LEVEL_DIFFERENCE
    return ranking.difficulty if is_off_scale else difficulty


def _apply_subject_and_skills(problem: Problem, ranking: Ranking) -> Problem:
    subject = ranking.subject if ranking.subject not in (None, Subject.PROGRAMMING) else problem.subject
    subject = Subject.PROGRAMMING if problem.domain == Domain.CODE else subject
    return replace(problem, subject=subject, skills=ranking.skills or problem.skills)


def _parse_rankings(text: str, problem_count: int) -> list[Ranking] | None:
    """Return the rankings by problem number, or None unless the order and the ratings each list every number once."""
    order = extract_section(text, "order").replace("&lt;", "<") if problem_count > 1 else "1"
    if not re.fullmatch(r"\d{1,3}(\s*[<=]\s*\d{1,3})*", order):
        return None
    numbers_and_groups = sorted(
        (int(number), group)
        for group, tied_numbers in enumerate(order.split("<"))
        for number in re.findall(r"\d+", tied_numbers)
    )
    ratings = sorted(_RATING_LINE.findall(extract_section(text, "ratings")), key=lambda rating: int(rating[0]))
    expected_numbers = list(range(1, problem_count + 1))
    if [number for number, _ in numbers_and_groups] != expected_numbers:
        return None
    if [int(rating[0]) for rating in ratings] != expected_numbers or any(float(rating[1]) > 10 for rating in ratings):
        return None
    return [
        Ranking(group, float(difficulty), _parse_subject(subject), _parse_skills(skills))
        for (_, group), (_, difficulty, subject, skills) in zip(numbers_and_groups, ratings, strict=True)
    ]


def _to_snake_case(text: str) -> str:
    return "_".join(re.findall("[a-z0-9]+", text.lower().replace("&", " and ")))[:60]


def _parse_subject(text: str) -> Subject | None:
    return next((subject for subject in Subject if subject == _to_snake_case(text)), None)


def _parse_skills(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_to_snake_case, text.split(",")))))[:_MAX_SKILLS]
