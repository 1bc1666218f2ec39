"""Find the holdout that a statement copies, exactly or with small edits."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from sys import intern

from .boilerplate import extract_essential_text, list_excerpts, strip_boilerplate
from .holdout_comparison import EXACT_MATCH_WORD_COUNT, IndexedHoldout, find_proper_names, is_copy, is_word
from .normal_forms import build_template
from .tokens import tokenize_statement
from .vocabulary import STOP_WORDS

_MAX_ANCHORS = 10

_DIAGRAM = re.compile(r"\[asy\].*?(?:\[/asy\]|\Z)", re.DOTALL | re.IGNORECASE)


def _iterate_trigrams(tokens: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(tokens, tokens[1:], tokens[2:], strict=False)


class HoldoutIndex:
    """An inverted index from a few trigrams of each holdout (its anchors) to the holdout.

    A statement is compared with a holdout only if it contains at least two of that holdout's anchors.
    """

    def __init__(self) -> None:
        self._sources_by_template: dict[int, str] = {}
        self._sources_by_excerpt: dict[int, str] = {}
        # Maps a trigram hash to the templates of essential texts, and each template to its source.
        self._essential_templates_by_anchor: dict[int, dict[str, str]] = {}
        self._holdouts: list[IndexedHoldout] = []
        self._holdouts_by_anchor: dict[int, list[int]] = {}

    def __bool__(self) -> bool:
        return bool(self._sources_by_template)

    def add_statement(self, statement: str, source: str) -> None:
        original_statement, statement = statement, strip_boilerplate(statement)
        tokens = tokenize_statement(statement)
        template_text = build_template(tokens)
        if not template_text or hash(template_text) in self._sources_by_template:
            return
        self._sources_by_template[hash(template_text)] = source
        for excerpt in chain.from_iterable(map(list_excerpts, {original_statement, statement})):
            self._sources_by_excerpt.setdefault(hash(build_template(excerpt)), source)
        essential_trigrams = self._index_essential_text(statement, source)
        # Asymptote code is similar across diagrams, and its trigrams would outnumber those of the text.
        prose, diagram_count = _DIAGRAM.subn(" ", statement)
        prose_tokens = tokenize_statement(strip_boilerplate(prose)) if diagram_count else []
        if sum(map(is_word, prose_tokens)) > EXACT_MATCH_WORD_COUNT:
            tokens, template_text = prose_tokens, build_template(prose_tokens)
        template_tokens, names = template_text.split(), find_proper_names(tokens)
        unique_trigrams = dict.fromkeys(_iterate_trigrams(template_tokens))
        trigrams = [trigram for trigram in unique_trigrams if names.isdisjoint(trigram)]
        word_count = sum(is_word(token) and token not in names for token in template_tokens)
        self._index_anchors(trigrams)
        hashes = array("q", map(hash, trigrams))
        essential_hashes = array("q", map(hash, essential_trigrams.intersection(trigrams)))
        interned_tokens = tuple(map(intern, template_tokens))
        self._holdouts.append(IndexedHoldout(source, interned_tokens, names, hashes, word_count, essential_hashes))

    def _index_essential_text(self, statement: str, source: str) -> set[tuple[str, ...]]:
        """Index the essential text of `statement` if it omits some text, and return its trigrams."""
        if not (essential_text := extract_essential_text(statement)) or essential_text == statement:
            return set()
        essential_template = build_template(tokenize_statement(essential_text))
        if not (trigrams := list(_iterate_trigrams(essential_template.split()))):
            return set()
        anchor = hash(max(trigrams, key=lambda trigram: sum(map(len, trigram))))
        self._essential_templates_by_anchor.setdefault(anchor, {}).setdefault(essential_template, source)
        return set(trigrams)

    def find_source(self, statement: str, template_text: str) -> str | None:
        """Return the source of a holdout that `statement`, with the template `template_text`, equals or contains."""
        template_hash = hash(template_text)
        source = self._sources_by_template.get(template_hash, self._sources_by_excerpt.get(template_hash))
        if source is not None:
            return source
        source = self._find_approximate_match(statement, template_text.split())
        if source is None and (prose := _DIAGRAM.sub(" ", statement)) != statement:
            return self._find_approximate_match(prose, build_template(tokenize_statement(prose)).split())
        return source

    def _find_approximate_match(self, statement: str, template_tokens: list[str]) -> str | None:
        trigrams = set(map(hash, _iterate_trigrams(template_tokens)))
        anchors = self._holdouts_by_anchor.keys() & trigrams
        hit_counts = Counter(chain.from_iterable(map(self._holdouts_by_anchor.__getitem__, anchors)))
        for index in sorted(index for index, count in hit_counts.items() if count > 1):
            if is_copy(statement, template_tokens, trigrams, self._holdouts[index]):
                return self._holdouts[index].source
        return self._match_essential_text(statement, " ".join(template_tokens), trigrams)

    def _match_essential_text(self, statement: str, template_text: str, trigrams: set[int]) -> str | None:
        """Return the source of a holdout with the same essential text as `statement` (template: `template_text`)."""
        sources_by_template = {
            essential_template: source
            for anchor in self._essential_templates_by_anchor.keys() & trigrams
            for essential_template, source in self._essential_templates_by_anchor[anchor].items()
            if essential_template in template_text  # much faster than `extract_essential_text`
        }
        if sources_by_template and (essential_text := extract_essential_text(strip_boilerplate(statement))):
            return sources_by_template.get(build_template(tokenize_statement(essential_text)))
        return None

    def _index_anchors(self, trigrams: list[tuple[str, ...]]) -> None:
        """Index the rarest of `trigrams` in each segment of the text, so that no local edit removes every anchor."""

        def estimate_frequency(trigram: tuple[str, ...]) -> tuple[int, int]:
            """Return a sort key: the number of holdouts anchored on `trigram`, then longer (rarer) words first."""
            holdout_count = len(self._holdouts_by_anchor.get(hash(trigram), ()))
            return holdout_count, -sum(len(token) for token in trigram if token not in STOP_WORDS)

        if len(trigrams) == 1:
            trigrams = trigrams * 2  # a candidate needs two anchor hits
        anchor_count = min(_MAX_ANCHORS, len(trigrams))
        for index in range(anchor_count):
            segment = trigrams[index * len(trigrams) // anchor_count : (index + 1) * len(trigrams) // anchor_count]
            anchor = hash(min(segment, key=estimate_frequency))
            self._holdouts_by_anchor.setdefault(anchor, []).append(len(self._holdouts))
