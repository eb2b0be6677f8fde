"""Whether a table has a row for every element of its space, or only for those that it sees."""

from gymnasium import spaces

from bellgym.agents.runtime.fusion import Fusion, fuse
from bellgym.agents.runtime.memory import MAX_BYTES, Memory
from bellgym.agents.runtime.seen_states import SeenStates
from bellgym.core.countable import count_of, is_countable
from bellgym.core.keys import Space, leaves
from bellgym.core.spaces import Numbering
from bellgym.core.world import Env
from bellgym.envs.shared.env import CompiledEnv

# A space of states' numbers is usually full. The bounds of any other are usually loose.
_MOST_NUMBERED, _MOST_LISTED = 2**20, 2**14


def rows_of_table(env: Env, n_actions: int, memory: Memory) -> Numbering | SeenStates:
    """The numbers of a table's rows."""
    space = env.observation_space
    _require_countable(space)
    return memory.seen_states(space, lambda: _is_too_large(env, n_actions)) or Numbering(space)


def _is_too_large(env: Env, n_actions: int) -> bool:
    space = env.observation_space
    if not Numbering.suits(space):
        return count_of(space) > _MOST_LISTED
    if (count := count_of(space)) <= _MOST_NUMBERED:
        return False
    is_compiled = isinstance(env.unwrapped, CompiledEnv) or isinstance(fuse(env), Fusion)
    return not is_compiled or 8 * count * n_actions > MAX_BYTES


def _require_countable(space: Space) -> None:
    for name, leaf in leaves(space):
        if is_countable(leaf):
            continue
        if leaf is not space:
            way = "Round that part or leave it out, with gymnasium.wrappers.TransformObservation"
        elif isinstance(leaf, spaces.Box):
            way = (
                "If they are whole numbers, give the Box an integer dtype. Otherwise discretise "
                "them with gymnasium.wrappers.DiscretizeObservation, or use LinearQ or LinearSarsa"
            )
        else:
            way = "Turn it into those with gymnasium.wrappers.TransformObservation"
        raise ValueError(
            f"A table needs observations made of whole numbers or texts, but the {name} is a "
            f"{leaf}. {way}."
        )
