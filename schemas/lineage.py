"""The dependencies of a composed row, and of its descendants, on rows outside its own family."""

from msgspec.structs import replace

from .problem import Problem, SeedReference
from .revisions import get_seed_reference


def add_component(problem: Problem, component: Problem) -> Problem:
    """Return `problem` with a dependency on `component`, and on every row that `component` derives from."""
    ids = (*(problem.dependency_ids or ()), *component.lineage)
    seeds: tuple[SeedReference, ...] = (
        *(problem.dependency_seeds or ()),
        get_seed_reference(component),
        *(component.dependency_seeds or ()),
    )
    return replace(problem, dependency_ids=tuple(dict.fromkeys(ids)), dependency_seeds=tuple(dict.fromkeys(seeds)))


def get_family_ids(problem: Problem) -> set[str]:
    """Return the `root_id` of each family that `problem` derives from."""
    return {problem.root_id, *(seed.root_id for seed in problem.dependency_seeds or ())}
