"""An online item-response model, and the targets and teaching values derived from it.

    log-odds of a pass = ability(subject, skills) - discrimination * ln(rated difficulty) - residual

A problem's residual is how much harder it is for this student than its rating predicts.
The student's capacity is the difficulty at which it passes 50% of attempts. A round is the period of one checkpoint.
"""

import math
import random
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from ...schemas.agents import Direction
from ...schemas.outcomes import Diagnosis
from ...schemas.problem import Domain, Engine, Problem, Subject
from ...schemas.settings.curriculum import CurriculumSettings
from ..agents.registry import BUILTIN_AGENTS
from .ability import Ability
from .bank import ProblemBank
from .rating import estimate_difficulty
from .response_model import Gaussian, ResponseModel
from .step_model import StepModel

MIN_DIFFICULTY, MAX_DIFFICULTY = 0.01, 10.0

_RESIDUAL_PRIOR = Gaussian(0.0, 2.0)
_UNRATED_RESIDUAL_PRIOR = Gaussian(0.0, 6.0)
_RESIDUAL_DRIFT = 0.5  # variance added on a retest, since training changes which problems are hard
_MAX_MEASUREMENTS = 100_000
_MAX_ROUNDS = 200
_MIN_DIAGNOSES_FOR_TARGET_LIMIT = 20  # with fewer in a subject, `max_move` does not limit its next target
_ROLLBACK_THRESHOLD = 50  # this many consecutive diagnoses from an earlier checkpoint indicate a rollback
_MIN_STEP_FACTOR = 1.15  # the minimum difficulty ratio between a parent and its easier or harder target
_MATHS_SUBJECTS = [subject for subject in Subject if subject not in (Subject.PROGRAMMING, Subject.OTHER)]


class RewriteTarget(Struct, frozen=True, kw_only=True):
    """The subject, difficulty rating and examples for a rewrite request."""

    subject: Subject
    difficulty: float
    examples: tuple[Problem, ...] = ()


class _Round(NamedTuple):
    ability: Ability
    previous_targets: dict[str, float]
    checkpoint: str | None


class _Measurement(NamedTuple):
    checkpoint: str
    residual: Gaussian
    difficulty: float
    subject: Subject


def compute_pacing_gain(difficulty: float, capacity: float) -> float:
    """Return the learning gain d·exp(-d/c) for difficulty d and capacity c, scaled so that its peak at d = c is 1."""
    return difficulty / capacity * math.exp(1 - difficulty / capacity)


class Curriculum:
    """A model of the student with bounded state. It is deterministic for a given sequence of diagnoses."""

    def __init__(self, settings: CurriculumSettings) -> None:
        self._settings = settings
        self._response_model = ResponseModel()
        self._bank = ProblemBank(settings.bank)
        self._rounds: OrderedDict[str, _Round] = OrderedDict()
        self._current_round = _Round(Ability(), {}, None)
        self._late_diagnosis_count = 0
        self._measurements: OrderedDict[str, _Measurement] = OrderedDict()
        self._step_models: dict[tuple[str, Subject], StepModel] = {}
        self._random = random.Random(0)

    @property
    def checkpoint(self) -> str | None:
        """The checkpoint that values and targets refer to. A late diagnosis does not change it."""
        return self._current_round.checkpoint

    def observe_diagnosis(self, problem: Problem, diagnosis: Diagnosis) -> None:
        """Update the model. A new checkpoint starts a round; a repeated or ungraded `diagnosis` is ignored."""
        if diagnosis.pass_rate is None and not diagnosis.attempts:  # no checkpoint has seen the problem
            return
        ability = self._select_round(diagnosis.checkpoint).ability
        previous = self._measurements.get(problem.id)
        if diagnosis.pass_rate is None or (previous and previous.checkpoint == diagnosis.checkpoint):
            return
        residual = self._estimate_residual(problem, diagnosis)
        # The prior excludes neighbours, because a shift that they all share is ability, not a residual.
        # It includes the problem's history. Otherwise retests, which select failures, would bias ability downward.
        prior = self._get_residual_prior(problem)
        logit_difficulty = Gaussian(self._convert_to_logit(_get_rating(problem)) + prior.mean, prior.variance)
        log_likelihood = self._response_model.compute_verdict_log_likelihood(diagnosis)
        ability.update_terms(problem.subject, problem.skills, logit_difficulty, log_likelihood)
        self._response_model.add_observation(diagnosis)
        self._bank.put_problem(problem, residual.mean)
        difficulty = self._adjust_difficulty(problem, residual.mean)
        if not previous:
            self._update_step_model(problem, difficulty)
        self._measurements[problem.id] = _Measurement(diagnosis.checkpoint, residual, difficulty, problem.subject)
        if len(self._measurements) > _MAX_MEASUREMENTS:
            self._measurements.popitem(last=False)

    def remove_problems(self, problem_ids: Iterable[str]) -> None:
        """Stop using `problem_ids` as neighbours or examples."""
        self._bank.remove_problems(problem_ids)

    def predict_pass_rate(self, subject: str, difficulty: float, skills: Sequence[str] = ()) -> float:
        """Return the probability that one attempt at an unseen problem of this `difficulty` passes."""
        mean, variance = self._current_round.ability.get_estimate(subject, skills)
        return Gaussian(mean - self._convert_to_logit(difficulty), variance + _RESIDUAL_PRIOR.variance).pass_probability

    def estimate_student_difficulty(self, problem: Problem, diagnosis: Diagnosis) -> float:
        """Return the difficulty of `problem` for this student, on the scale of `get_target_difficulty`.

        `diagnosis` is applied exactly once, whether or not it was already passed to `observe_diagnosis`.
        """
        return self._adjust_difficulty(problem, self._estimate_residual(problem, diagnosis).mean)

    def get_target_difficulty(self, subject: str) -> float:
        """Return the difficulty with a 50% pass rate, within `max_move` of the previous round's target."""
        capacity = self._compute_capacity(self._current_round.ability.get_estimate(subject))
        previous, max_move = self._current_round.previous_targets.get(subject), self._settings.max_move
        if previous is None:
            return capacity
        return min(previous * (1 + max_move), max(previous * (1 - max_move), capacity))

    def compute_value(self, problem: Problem, diagnosis: Diagnosis, agent: str = "") -> float:
        """Return the teaching value, from 0 to 1, of a child by `agent`, or of `problem` if `agent` is empty."""
        return self.compute_values(problem, diagnosis, [agent])[0]

    def compute_values(self, problem: Problem, diagnosis: Diagnosis, agents: Sequence[str]) -> list[float]:
        """Return `compute_value` for each of `agents`, computing the shared factors once."""
        difficulty, subject = self.estimate_student_difficulty(problem, diagnosis), problem.subject
        target = self.get_target_difficulty(subject)
        novelty = 1 - self._settings.closeness_penalty * self._bank.compute_redundancy(problem)
        distance = math.log(target / difficulty)
        steps = (self._get_step_model(agent, subject).predict_step(distance) if agent else 0 for agent in agents)
        weight = self._compute_weakness(subject, problem.skills) * novelty
        return [compute_pacing_gain(_clamp_difficulty(difficulty * math.exp(step)), target) * weight for step in steps]

    def create_rewrite_target(self, problem: Problem, agent: str, engine: Engine = Engine.MODEL) -> RewriteTarget:
        """Return the target for a rewrite of `problem` by `agent`. Only the model engine gets examples."""
        subject, difficulty = problem.subject, _get_rating(problem)
        spec = BUILTIN_AGENTS.get(agent)  # a plug-in agent keeps the parent's subject and difficulty
        if spec and spec.target_direction != Direction.SAME:
            # Assume that a child inherits half of the log-ratio of its parent's measured to rated difficulty.
            measurement = self._measurements.get(problem.id)
            ratio = measurement.difficulty / difficulty if measurement else 1
            ideal_difficulty = self.get_target_difficulty(subject) / math.sqrt(ratio)
            easier_difficulty = min(ideal_difficulty, difficulty / _MIN_STEP_FACTOR)
            harder_difficulty = max(ideal_difficulty, difficulty * _MIN_STEP_FACTOR)
            difficulty = _clamp_difficulty(
                easier_difficulty if spec.target_direction == Direction.EASIER else harder_difficulty
            )
        elif spec and spec.changes_subject and problem.domain == Domain.MATH:
            subject = self._sample_subject(subject, difficulty)
        example_count = self._settings.examples if engine == Engine.MODEL else 0
        examples = self._bank.retrieve_examples(problem, subject, difficulty, example_count) if example_count else ()
        return RewriteTarget(subject=subject, difficulty=round(difficulty, 3), examples=examples)

    def get_abilities(self) -> dict[str, dict[str, float]]:
        """Return the difficulty with a 50% pass rate for each subject and skill, by checkpoint, oldest first."""
        return {checkpoint: self._compute_capacities(ability) for checkpoint, (ability, *_) in self._rounds.items()}

    def _compute_capacities(self, ability: Ability) -> dict[str, float]:
        estimates = {skill: ability.get_estimate(skills=[skill]) for skill in ability.list_term_names("skill")}
        estimates |= {subject: ability.get_estimate(subject) for subject in ability.list_term_names("subject")}
        return {name: self._compute_capacity(estimate) for name, estimate in estimates.items()}

    def _select_round(self, checkpoint: str) -> _Round:
        """Return the round of `checkpoint`. Make it current if it is new, or if a rollback is detected."""
        if checkpoint not in self._rounds:
            ability, previous_targets, _ = self._current_round
            diagnosis_counts = ability.diagnosis_counts
            subjects = {
                subject for subject in diagnosis_counts if diagnosis_counts[subject] >= _MIN_DIAGNOSES_FOR_TARGET_LIMIT
            }
            targets = {subject: self.get_target_difficulty(subject) for subject in subjects | previous_targets.keys()}
            self._current_round = self._rounds[checkpoint] = _Round(Ability(ability), targets, checkpoint)
            if len(self._rounds) > _MAX_ROUNDS:
                self._rounds.popitem(last=False)
        selected_round = self._rounds[checkpoint]
        self._late_diagnosis_count = 0 if selected_round is self._current_round else self._late_diagnosis_count + 1
        if self._late_diagnosis_count >= _ROLLBACK_THRESHOLD:
            self._current_round, self._late_diagnosis_count = selected_round, 0
        return selected_round

    def _get_residual_prior(self, problem: Problem) -> Gaussian:
        if measurement := self._measurements.get(problem.id):
            return Gaussian(measurement.residual.mean, measurement.residual.variance + _RESIDUAL_DRIFT)
        return _RESIDUAL_PRIOR if problem.difficulty else _UNRATED_RESIDUAL_PRIOR

    def _estimate_residual(self, problem: Problem, diagnosis: Diagnosis) -> Gaussian:
        measurement = self._measurements.get(problem.id)
        if measurement and measurement.checkpoint == diagnosis.checkpoint:
            return measurement.residual
        prior = self._get_residual_prior(problem)
        # A trainer's group with unequal rewards outweighs the neighbours, whose search is the main cost of steering.
        is_unequal_group = diagnosis.step is not None and 0 < (diagnosis.pass_rate or 0) < 1
        if not measurement and not is_unequal_group:
            prior = Gaussian(self._bank.estimate_residual(problem), prior.variance)
        diagnosis_round = self._rounds.get(diagnosis.checkpoint, self._current_round)
        ability = diagnosis_round.ability.get_estimate(problem.subject, problem.skills)
        logit_difficulty = self._convert_to_logit(_get_rating(problem))
        logit_prior = Gaussian(ability.mean - logit_difficulty - prior.mean, ability.variance + prior.variance)
        logit_posterior = logit_prior.compute_posterior(self._response_model.compute_log_likelihood(diagnosis))
        gain = prior.variance / logit_prior.variance
        return Gaussian(
            prior.mean - gain * (logit_posterior.mean - logit_prior.mean),
            prior.variance - gain**2 * (logit_prior.variance - logit_posterior.variance),
        )

    def _adjust_difficulty(self, problem: Problem, residual: float) -> float:
        """Return the rating at which an average problem of the subject is equally hard for this student."""
        ability = self._current_round.ability
        subject_ability = ability.get_estimate(problem.subject).mean
        skill_advantage = ability.get_estimate(problem.subject, problem.skills).mean - subject_ability
        factor = math.exp((residual - skill_advantage) / self._settings.discrimination)
        return _clamp_difficulty(_get_rating(problem) * factor)

    def _update_step_model(self, child: Problem, difficulty: float) -> None:
        if parent := self._measurements.get(child.parent_id or ""):
            distance = math.log(self.get_target_difficulty(parent.subject) / parent.difficulty)
            step = math.log(difficulty / parent.difficulty)
            self._get_step_model(child.agent, parent.subject).add_observation(distance, step)

    def _get_step_model(self, agent: str, subject: Subject) -> StepModel:
        if (agent, subject) not in self._step_models:
            spec = BUILTIN_AGENTS.get(agent)
            self._step_models[agent, subject] = StepModel(spec.step_prior) if spec else StepModel()
        return self._step_models[agent, subject]

    def _compute_weakness(self, subject: str, skills: Sequence[str] = ()) -> float:
        """Return a weight from 0.5, for ability far above the general ability, to 1, for ability far below it."""
        ability = self._current_round.ability
        deficit = ability.get_estimate().mean - ability.get_estimate(subject, skills).mean
        return (1 + Gaussian(deficit, 0.0).pass_probability) / 2

    def _sample_subject(self, subject: Subject, difficulty: float) -> Subject:
        """With probability `subject_switch`, sample a subject weighted by gain and weakness; else keep `subject`."""
        if self._random.random() >= self._settings.subject_switch:
            return subject
        gains = [
            compute_pacing_gain(difficulty, self.get_target_difficulty(candidate)) * self._compute_weakness(candidate)
            + 1e-9
            for candidate in _MATHS_SUBJECTS
        ]
        return self._random.choices(_MATHS_SUBJECTS, gains)[0]

    def _convert_to_logit(self, difficulty: float) -> float:
        return self._settings.discrimination * math.log(_clamp_difficulty(difficulty))

    def _compute_capacity(self, ability: Gaussian) -> float:
        """Return the difficulty at which `ability` gives a 50% pass rate."""
        return _clamp_difficulty(math.exp(min(ability.mean / self._settings.discrimination, MAX_DIFFICULTY)))


def _get_rating(problem: Problem) -> float:
    return _clamp_difficulty(estimate_difficulty(problem))


def _clamp_difficulty(difficulty: float) -> float:
    return min(MAX_DIFFICULTY, max(MIN_DIFFICULTY, difficulty))
