"""The last n steps, for methods that wait that long with each update."""

from typing import NamedTuple

from bellgym.agents.parts.episodes import read_step, write_step
from bellgym.agents.protocols import Experience, step_from
from bellgym.agents.runtime.memory import Memory
from bellgym.core.arrays import Floats
from bellgym.core.jit import kernel


@kernel
class LatestSteps(NamedTuple):
    """Rows as in `Episode`, in a ring whose size is a power of two."""

    n: int
    ring: Floats

    def add(self, step: Experience) -> Floats:
        """Keep a step, and return its row."""
        return write_step(self.row(step.age), step)

    def row(self, t: int) -> Floats:
        row: Floats = self.ring[t & (len(self.ring) - 1)]
        return row

    def step(self, t: int) -> tuple[int, int, float]:
        return read_step(self.row(t))

    def first_due(self, step: Experience) -> int:
        """The first time τ whose update is due after this step."""
        return max(0, step.age - self.n + 1)

    def last_due(self, step: Experience) -> int:
        """The last. When the episode ends, so does the wait of every step in the ring."""
        return step.age if step.terminated or step.truncated else step.age - self.n + 1

    def pair(self, tau: int, step: Experience) -> Experience:
        """`step` aimed at S_τ and A_τ, for `move_toward`."""
        state, action, _ = self.step(tau)
        return step_from(state, action, step)


def latest_steps(memory: Memory, n: int) -> LatestSteps:
    # A name of its own for each n, so that changing n begins a new episode.
    return LatestSteps(n, memory.scratch(f"latest_{n}_steps", (1 << (n - 1).bit_length(), 4)))
