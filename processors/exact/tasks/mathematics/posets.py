"""Partial orders that consist of disjoint chains and cross relations between them."""

from collections import Counter
from dataclasses import dataclass
from random import Random

from ..formatting import format_list, format_tuple
from .state_tables import Vector, compute_state_budget, count_lattice_walks, is_near_budget


@dataclass(frozen=True)
class ChainPoset:
    """A partial order whose downsets are vectors with the number of items taken from each chain."""

    chains: list[list[int]]
    relations: list[tuple[int, int]]  # (earlier item, later item), on different chains
    layers: list[Counter[Vector]]  # for each size from 1, the number of linear extensions of each downset

    def list_constraints(self) -> list[tuple[int, int]]:
        """Return the (earlier item, later item) pairs that generate the order."""
        links = [(chain[index], item) for chain in self.chains for index, item in enumerate(chain[1:])]
        return sorted(links + self.relations)

    def explain_chains(self) -> str:
        """Return the step that defines the vector of a downset."""
        return (
            f"The conditions contain the chains {format_list(map(format_tuple, self.chains))}. Describe a valid start "
            "of the order by how many items it has taken from each chain. The next item of a chain can be added once "
            "its prerequisites on the other chains are in."
        )


def sample_chain_poset(item_count: int, complexity: int, rng: Random) -> ChainPoset | None:
    """Return an order on 1 to `item_count`, or None if its downset count is not near the budget of `complexity`."""
    chain_count = 4 + complexity // 40
    order = rng.sample(range(1, item_count + 1), item_count)  # a linear extension, which rules out cycles
    chains = [order[index::chain_count] for index in range(chain_count)]
    pairs = [(i, j) for j in range(item_count) for i in range(max(0, j - 2 * chain_count), j) if (j - i) % chain_count]
    pairs = rng.sample(pairs, rng.randint(item_count // 3, item_count * 3 // 4))
    prerequisites = [[divmod(i, chain_count) for i, j in pairs if j == index] for index in range(item_count)]

    def can_advance(vector: Vector, chain: int) -> bool:
        index = vector[chain] * chain_count + chain
        return index < item_count and all(vector[other] > depth for depth, other in prerequisites[index])

    layers = count_lattice_walks(chain_count, can_advance, 2 * compute_state_budget(complexity))
    if layers is None or not is_near_budget(sum(map(len, layers)), complexity):
        return None
    return ChainPoset(chains, [(order[i], order[j]) for i, j in pairs], layers)
