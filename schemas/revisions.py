"""Seed revisions, encoded as a suffix of `origin`.

A corrected seed keeps its id and gets a new revision. Every request inherits the suffix of its parent's origin, so any
event or row identifies the revision that it derives from. Revision 0 has no suffix.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from .outcomes import Rejection, RejectionReason
from .problem import Problem, SeedReference
from .text import compute_hash

SUPERSEDED_REJECTION = Rejection(RejectionReason.SUPERSEDED, "its seed was ingested again with a corrected label")

_SEPARATOR = ".r"


def get_revision(origin: str) -> int:
    revision = origin.partition(_SEPARATOR)[2]
    return int(revision) if revision.isdecimal() else 0


def build_origin(revision: int, *parts: object) -> str:
    """Return the hash of `parts`, followed by the suffix for `revision`."""
    return f"{compute_hash(*parts)}{_SEPARATOR}{revision}" if revision else compute_hash(*parts)


def create_next_revision(seed: Problem, previous: Problem) -> Problem:
    """Return `seed` as the revision after `previous`, in the same family."""
    origin = build_origin(get_revision(previous.origin) + 1, "seed", seed.id)
    return replace(seed, origin=origin, root_id=previous.root_id)


def get_seed_reference(problem: Problem) -> SeedReference:
    """Return the seed at the start of the ancestors of `problem`, at the revision that `problem` derives from."""
    # `root_id` is not its id, because a seed ingested from an export keeps the `root_id` of its original family.
    seed_id = problem.ancestors[0] if problem.ancestors else problem.id
    return SeedReference(seed_id, problem.root_id, get_revision(problem.origin))


def is_superseded(problem: Problem, seed_revisions: Mapping[str, int]) -> bool:
    """Return whether `problem`, or a component of it, derives from an older revision than `seed_revisions` has."""
    if not seed_revisions:
        return False
    seeds = get_seed_reference(problem), *(problem.dependency_seeds or ())
    return any(seed.revision < seed_revisions.get(seed.id, 0) for seed in seeds)
