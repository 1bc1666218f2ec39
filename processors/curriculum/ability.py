"""The ability of one checkpoint: a general term, plus a subject term, plus the mean of the skill terms."""

from collections import Counter
from collections.abc import Sequence

from .response_model import Gaussian, LogLikelihood

_GENERAL_TERM = ("general", "")
_PRIORS = {"general": Gaussian(0.0, 9.0), "subject": Gaussian(0.0, 1.0), "skill": Gaussian(0.0, 0.5)}
_CHECKPOINT_VARIANCE = {"general": 0.5, "subject": 0.1, "skill": 0.05}  # added to a term at each new checkpoint
_MIN_VARIANCE = 0.003  # keeps an estimate responsive to new diagnoses
_MAX_TERMS = 1000  # a model teacher can produce any number of skill names

Term = tuple[str, str]  # (kind, name), such as ("subject", "algebra")


class Ability:
    """The log-odds of passing a problem of difficulty 1, updated online by moment matching."""

    def __init__(self, previous: Ability | None = None) -> None:
        self.diagnosis_counts: Counter[str] = Counter()  # by subject
        self._estimate_cache: dict[tuple[str | None, ...], Gaussian] = {}  # cleared when the terms are updated
        self._terms: dict[Term, Gaussian] = {
            term: Gaussian(mean, min(variance + _CHECKPOINT_VARIANCE[term[0]], _PRIORS[term[0]].variance))
            for term, (mean, variance) in (previous._terms if previous else {}).items()
        }

    def list_term_names(self, kind: str) -> list[str]:
        """Return the names of `kind` ("subject" or "skill") observed at this or an earlier checkpoint."""
        return sorted(name for term_kind, name in self._terms if term_kind == kind)

    def get_estimate(self, subject: str | None = None, skills: Sequence[str] = ()) -> Gaussian:
        """Return the distribution of the weighted sum of the general, `subject` and `skills` terms."""
        if (estimate := self._estimate_cache.get(key := (subject, *skills))) is None:
            weighted_terms = [(self._get_term(term), weight) for term, weight in _list_term_weights(subject, skills)]
            mean = sum(distribution.mean * weight for distribution, weight in weighted_terms)
            estimate = self._estimate_cache[key] = Gaussian(
                mean, sum(distribution.variance * weight**2 for distribution, weight in weighted_terms)
            )
        return estimate

    def update_terms(
        self, subject: str, skills: Sequence[str], logit_difficulty: Gaussian, log_likelihood: LogLikelihood
    ) -> None:
        """Distribute the prediction error of one diagnosis among the terms, in proportion to their variances."""
        self.diagnosis_counts[subject] += 1
        ability = self.get_estimate(subject, skills)
        prior = Gaussian(ability.mean - logit_difficulty.mean, ability.variance + logit_difficulty.variance)
        posterior = prior.compute_posterior(log_likelihood)
        self._estimate_cache.clear()
        for term, weight in _list_term_weights(subject, skills):
            if term[0] == "skill" and term not in self._terms and len(self._terms) >= _MAX_TERMS:
                continue
            mean, variance = self._get_term(term)
            gain = weight * variance / prior.variance
            self._terms[term] = Gaussian(
                mean + gain * (posterior.mean - prior.mean),
                max(_MIN_VARIANCE, variance - gain**2 * (prior.variance - posterior.variance)),
            )

    def _get_term(self, term: Term) -> Gaussian:
        return self._terms.get(term) or _PRIORS[term[0]]


def _list_term_weights(subject: str | None, skills: Sequence[str]) -> list[tuple[Term, float]]:
    terms: list[tuple[Term, float]] = [(_GENERAL_TERM, 1.0), *((("skill", skill), 1 / len(skills)) for skill in skills)]
    return terms if subject is None else [*terms, (("subject", str(subject)), 1.0)]
