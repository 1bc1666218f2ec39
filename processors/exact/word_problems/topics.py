"""Topics, loaded from topics.toml: the nouns that word problems count, and the words that accompany them."""

import random
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace


class Topic(Struct, frozen=True, omit_defaults=True):
    """A counted noun. `tags` select the applicable step templates, and are explained in topics.toml.

    A second container and a second location let a question distinguish between two amounts.
    Each `field(name=...)` is the key that is stored in the `graph` column.
    """

    plural: str = field(name="things")
    singular: str = field(name="thing")
    tags: tuple[str, ...]
    verb: str = "have"
    activity: str = field(default="", name="rest")  # follows the noun, as in "20 minutes reading"
    container_plural: str = field(default="", name="boxes")
    container_singular: str = field(default="", name="box")
    other_container_plural: str = field(default="", name="bins")
    other_container_singular: str = field(default="", name="bin")
    location: str = field(default="", name="place")
    other_location: str = field(default="", name="elsewhere")
    max_amount: int = field(default=100, name="most")
    category: str = field(default="", name="kind")  # a subset of the noun, such as "roses" for "flowers"
    other_category: str = field(default="", name="other_kind")

    @property
    def is_state(self) -> bool:
        """Whether the amount is a current count (possessions, a crowd), not the total of an activity or a bill."""
        return "held" in self.tags or "crowd" in self.tags


@cache
def _split_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


@cache
def _parse_nouns(text: str) -> dict[str, str]:
    """Map each plural in a list such as "pens, boxes/box" to its singular."""
    pairs = (item.partition("/") for item in _split_list(text))
    return {plural: singular or plural[:-1] for plural, _, singular in pairs}


_DOCUMENT = tomllib.loads(Path(__file__).with_name("topics.toml").read_text("utf-8"))
_GROUPS: list[dict[str, Any]] = _DOCUMENT["topics"]
_VARIANTS: list[dict[str, Any]] = _DOCUMENT["variants"]
_GROUP_BY_PLURAL = {plural: group for group in _GROUPS for plural in _parse_nouns(group["nouns"])}
SINGULAR_BY_PLURAL = {plural: _parse_nouns(group["nouns"])[plural] for plural, group in _GROUP_BY_PLURAL.items()}

_CONTAINER_NOUNS = [
    noun for group in _GROUPS for forms in _parse_nouns(group.get("containers", "")).items() for noun in forms
]
TOPIC_WORDS = frozenset(" ".join([*SINGULAR_BY_PLURAL, *SINGULAR_BY_PLURAL.values(), *_CONTAINER_NOUNS]).split())


def create_topic(plural: str, rng: random.Random, context: str = "") -> Topic:
    """Create a topic for `plural`, a key of `SINGULAR_BY_PLURAL`. Prefer accompanying words that occur in `context`."""
    group = _GROUP_BY_PLURAL[plural]

    def choose_phrase(phrases: list[str]) -> str:
        return rng.choice([phrase for phrase in phrases if f" {_get_stem(phrase)}" in context] or phrases)

    containers, locations = _parse_nouns(group.get("containers", "")), _split_list(group.get("locations", ""))
    verb, activity = (choose_phrase(_split_list(group.get(key, ""))) for key in ("verbs", "activities"))
    container, location = choose_phrase(list(containers)), choose_phrase(locations)
    other_container = rng.choice([other for other in containers if other != container] or [container])
    return Topic(
        plural=plural,
        singular=SINGULAR_BY_PLURAL[plural],
        tags=tuple(f"{group['tags']} {verb} {'phrasal' * (' of ' in plural)}".split()),
        verb=verb or "have",
        activity=activity,
        container_plural=container,
        container_singular=containers[container],
        other_container_plural=other_container,
        other_container_singular=containers[other_container],
        location=location,
        other_location=rng.choice([other for other in locations if other != location] or [location]),
        max_amount=group.get("max_amount", 100),
    )


@cache
def _get_stem(phrase: str) -> str:
    """Return a prefix of the last word of `phrase` that matches all of its inflections."""
    return phrase.rpartition(" ")[2].removesuffix("ing").removesuffix("s").removesuffix("e")


def sample_topic(rng: random.Random) -> Topic:
    """Return a random topic. Half of the samples are uniform over groups, so that small groups are represented."""
    nouns = _parse_nouns(rng.choice(_GROUPS)["nouns"]) if rng.random() < 0.5 else SINGULAR_BY_PLURAL
    topic = create_topic("dollars" if rng.random() < 0.1 else rng.choice(list(nouns)), rng)
    return to_payment_variant(topic) if rng.random() < 0.2 else topic


def sample_topic_with_tag(tag: str, rng: random.Random) -> Topic:
    group = rng.choice([group for group in _GROUPS if tag in group["tags"].split()])
    return create_topic(rng.choice(list(_parse_nouns(group["nouns"]))), rng)


def get_interchangeable_nouns(plural: str) -> list[str]:
    """Return the plurals that can replace `plural` in any sentence."""
    group = _GROUP_BY_PLURAL[plural]
    return [other for other in _parse_nouns(group["nouns"]) if other != plural] if group.get("interchangeable") else []


def to_payment_variant(topic: Topic) -> Topic:
    """Return the variant of `topic` that is about paying or being paid, or `topic` itself if it has none."""
    if topic.plural == "dollars":
        return replace(topic, tags=("wage", "rival"), verb="earn")
    if "count" not in topic.tags or "trifle" in topic.tags:
        return topic
    return replace(topic, tags=("bill", "dear_bill") if "dear" in topic.tags else ("bill",), max_amount=60)


def sample_variant(topic: Topic, rng: random.Random) -> Topic:
    """Return a variant of `topic` for one-step problems, such as its unit price, or `topic` itself if it has none."""
    variants = [
        variant
        for variant in _VARIANTS
        if variant.get("required_tag") in topic.tags
        and set(variant.get("excluded_tags", "").split()).isdisjoint(topic.tags)
    ]
    return _apply_variant(_choose_variant(variants, rng), topic) if variants else topic


def sample_variant_topic(rng: random.Random) -> Topic:
    """Return a random variant of a random topic."""
    variant = _choose_variant(_VARIANTS, rng)
    if "required_tag" in variant:
        return sample_variant(sample_topic_with_tag(variant["required_tag"], rng), rng)
    if "categories" in variant:
        plural, category, other_category, location = rng.choice(variant["categories"])
        topic = Topic(plural, plural, (), location=location, category=category, other_category=other_category)
        return _apply_variant(variant, topic)
    plural, singular = rng.choice(list(_parse_nouns(variant["nouns"]).items()))
    return _apply_variant(variant, Topic(plural, singular, ()))


def _choose_variant(variants: list[dict[str, Any]], rng: random.Random) -> dict[str, Any]:
    return rng.choices(variants, [variant.get("weight", 1) for variant in variants])[0]


def _apply_variant(variant: dict[str, Any], topic: Topic) -> Topic:
    return replace(topic, tags=(variant["tag"],), max_amount=variant["max_amount"])
