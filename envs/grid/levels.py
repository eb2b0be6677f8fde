"""The levels of a pool: which mazes it has, and where their starts and goals may be."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from reprlib import repr as brief
from typing import Any

import numpy as np
from scipy import sparse

from bellgym.core import checks
from bellgym.core.arrays import Bools, Ints
from bellgym.core.errors import NoPath
from bellgym.envs.grid.ground import Ground
from bellgym.envs.grid.layout import MAX_SIDE, Cell
from bellgym.envs.grid.task import GridTask
from bellgym.envs.shared.lattice import Lattice

MOST_MAZES = 100_000
#: The seed of each maze. A pool of the goals in one maze has just None.
Seeds = Sequence[int | None]


def pool_seeds(layout_seed: Any) -> list[int] | None:
    """The checked seeds, if the argument is a sequence of them."""
    if isinstance(layout_seed, str | bytes) or not np.iterable(layout_seed):
        return None
    if not isinstance(layout_seed, Sequence | np.ndarray):
        raise ValueError(
            f"layout_seed must be a number, a list or a range; got {brief(layout_seed)}."
        )
    seeds = list(layout_seed[: MOST_MAZES + 1])
    if not 1 <= len(seeds) <= MOST_MAZES:
        raise ValueError(
            f"layout_seed must hold from 1 to {MOST_MAZES:,} seeds; got {brief(layout_seed)}."
        )
    seeds = [checks.integer("Each of layout_seed", seed) for seed in seeds]
    if len(set(seeds)) < len(seeds):
        raise ValueError("layout_seed has the same seed twice. Give each maze once.")
    return seeds


def mazes_of(
    seeds: Seeds, grounds: Iterable[Ground], build: Callable[[Ground], GridTask]
) -> Iterator[GridTask]:
    """The maze of each seed. An error says which one it is about."""
    for seed, ground in zip(seeds, grounds, strict=True):
        if len(seeds) * ground.tiles.size > MAX_SIDE**2:
            raise ValueError(
                f"The mazes of a pool may have {MAX_SIDE**2:,} cells in all; got {len(seeds):,} "
                f"of {ground.tiles.size:,} each. Use fewer seeds or a smaller shape."
            )
        try:
            yield build(ground)
        except ValueError as error:
            if seed is None:
                raise
            raise type(error)(f"In the maze of layout_seed {seed}: {error}") from None


def random_ends(
    lattice: Lattice, free: Bools, homes: Ints, is_start_random: bool, seeds: Seeds
) -> tuple[Bools, Bools]:
    """(mazes, cells) The cells that may be drawn as the start, and as the goal.

    Every such goal can be reached from every such start, whatever the wind and the portals do.

    Args:
        lattice: The joined mazes, without goals.
        free: (mazes, cells) Where an agent can stand.
        homes: (mazes,) The cell at which each maze starts.
    """
    from scipy.sparse.csgraph import dijkstra

    targets = lattice.neighbors.ravel()
    bounds = np.arange(0, len(targets) + 1, lattice.neighbors.shape[1])
    moves = sparse.csr_matrix((np.ones(len(targets)), targets, bounds), (free.size, free.size))
    sources = homes + np.arange(len(free)) * free.shape[1]

    def reached(links: Any) -> Bools:
        steps = dijkstra(links, indices=sources, min_only=True, unweighted=True)
        return np.asarray(np.isfinite(steps).reshape(free.shape) & free)

    at_home = np.arange(free.shape[1]) == homes[:, None]
    goals = reached(moves) & (reached(moves.T) if is_start_random else ~at_home)
    if (has_none := ~(goals & ~at_home).any(axis=1)).any():
        seed = seeds[has_none.argmax()]
        raise NoPath(
            f'No path: goal="random" needs a free cell that the start leads to'
            f"{', and that leads back to it' * is_start_random}."
            f"{'' if seed is None else f' The maze of layout_seed {seed} has none.'}"
        )
    return goals if is_start_random else at_home, goals


@dataclass(frozen=True)
class Places(Sequence[tuple[int | None, Cell | None, Cell]]):
    """What each state of a pool stands for: its maze's seed, any drawn goal, and its cell."""

    levels: tuple[tuple[int | None, Cell | None], ...]
    shape: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.levels) * self.shape[0] * self.shape[1]

    def __getitem__(self, state: Any) -> Any:
        level, cell = divmod(state, self.shape[0] * self.shape[1])
        return *self.levels[level], divmod(cell, self.shape[1])
