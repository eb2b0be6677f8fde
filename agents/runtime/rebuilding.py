"""An agent is its env, its settings, its memory and its record. All else is built from those.

So assigning, loading, copying and unpickling are one operation: the constructor runs, and is
handed the earlier memory.
"""

import copy
import secrets
from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import gymnasium as gym
import numpy as np

from bellgym.agents.runtime import storage
from bellgym.agents.runtime.configurable import Configurable
from bellgym.agents.runtime.guards import users_arrays
from bellgym.agents.runtime.loop import Learner
from bellgym.agents.runtime.memory import Earlier, Memory
from bellgym.agents.runtime.record import Record
from bellgym.agents.runtime.registry import Registry
from bellgym.agents.runtime.training import Training
from bellgym.agents.runtime.watching import require_spaces, spaces_of
from bellgym.core import checks
from bellgym.core.files import PathLike
from bellgym.core.users_code import is_ours
from bellgym.core.world import Env


def made(env: Env | str) -> Env:
    """An env, from itself or its id."""
    given: object = gym.make(env) if isinstance(env, str) else env
    if not isinstance(given, gym.Env):
        raise ValueError(f"env must be one Gymnasium env, as gym.make gives; got {env!r}.")
    return given


class Inheritance(NamedTuple):
    """What the constructor of an agent that is built again takes over."""

    memory: Earlier
    spaces: dict[str, str]
    seed: int | None = None
    env: Env | None = None  # in place of the one that reaches it, which a subclass may have wrapped


class Rebuildable(Configurable):
    """The half of `Agent` that is assigned to, saved, loaded and copied."""

    kinds: ClassVar[Registry] = Registry()
    fixed_settings: ClassVar[tuple[str, ...]] = ("seed",)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        Rebuildable.kinds.add(cls)

    def __init__(self, env: Env | str, seed: int | None) -> None:
        inherited = vars(self).pop("_inheritance", Inheritance(Earlier({}), {}))
        self.env = made(env) if inherited.env is None else inherited.env
        first = self._arguments.first
        self._given_env = self.env if isinstance(env, str) and first is env else first
        self._spaces = spaces_of(self.env)
        require_spaces(inherited.spaces, self._spaces)
        if seed is None:
            seed = secrets.randbits(62) if inherited.seed is None else inherited.seed
        self.seed = checks.integer("seed", seed, 0, 2**128)
        self.memory = Memory(self.seed, inherited.memory)
        self._record = Record()
        self._training: Training | None = None
        self._has_seeded_env = False

    @abstractmethod
    def build_learner(self) -> Learner:
        """The compiled learner. It takes its arrays from `memory`."""

    def follow_env(self) -> None:
        """Called when the env is new, or may have been changed."""

    @cached_property
    def learner(self) -> Learner:
        """The kernel that acts and learns."""
        return self.build_learner()

    @cached_property
    def _predict_rng(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, 2])

    def _finish(self) -> None:
        for name, array in users_arrays(self.learner):
            self.memory.adopt(name, array)
        if not is_ours(type(self)):
            for name, value in vars(self).items():
                if isinstance(value, np.ndarray) and name not in self.settings:
                    self.memory.adopt(f"self.{name}", value)
        self.memory.close()
        self.follow_env()

    def _construct(
        self, env: Env | str, settings: Mapping[str, Any], inheritance: Inheritance
    ) -> None:
        """Start again from an empty object. If that fails, nothing has changed."""
        before, earlier = dict(vars(self)), inheritance.memory
        # A user's constructor may write starting values over what was learned.
        learned = {} if is_ours(type(self).__init__) else copy.deepcopy(dict(earlier.arrays))
        vars(self).clear()
        try:
            self._inheritance = inheritance
            type(self).__init__(self, env, **settings)
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise
        finally:
            for name, content in learned.items():
                earlier.arrays[name][...] = content
        if learned:
            self.follow_env()

    def _keepsakes(self) -> dict[str, Any]:
        """What no constructor can give back, such as a list that a subclass has been filling."""
        lists = {k: v for k, v in vars(self).items() if type(v) in (list, dict, set)}
        return lists | {"_predict_rng": vars(self).get("_predict_rng")}

    def _keep(self, keepsakes: dict[str, Any]) -> None:
        vars(self).update({k: v for k, v in keepsakes.items() if v and not vars(self).get(k)})

    def _change(self, changes: dict[str, Any]) -> None:
        training, record, was_seeded = self._training, self._record, self._has_seeded_env
        if training and training.is_running:
            raise ValueError("An agent cannot be changed in the middle of a step. Use a callback.")
        settings, keepsakes = self.settings | changes, self._keepsakes()
        old_env, chosen = self.env, self._arguments.chosen
        kept_env = None if changes.keys() & {"env", *self._arguments.users} else old_env
        inheritance = Inheritance(self.memory.handed_on(), self._spaces, self.seed, kept_env)
        try:
            self._construct(settings.pop("env", self._given_env), settings, inheritance)
        except (ValueError, TypeError) as error:
            raise ValueError(f"Cannot change {', '.join(changes)}: {error}") from None
        self._keep(keepsakes)
        is_same_env = self.env is old_env
        self._arguments.chosen &= chosen | set(changes)
        self._record, self._has_seeded_env = record, was_seeded and is_same_env
        self._training = training if is_same_env and self.memory.continues_episode else None

    def _stored(self) -> storage.Stored:
        kind, settings = Registry.name_of(type(self)), dict(self.settings)
        return storage.Stored(kind, settings, self._spaces, self.memory.arrays, self._record)

    def save(self, path: PathLike) -> None:
        """Write the agent, but not its env, to exactly this path. A failure keeps the old file."""
        storage.write_agent(path, self._stored(), self._arguments.chosen)

    @classmethod
    def load(
        cls, path: PathLike, env: Env | str, *, functions: Mapping[str, Any] | None = None
    ) -> Self:
        """Read an agent that `save` wrote. It goes on learning with a new episode.

        Args:
            path: The file. Loading runs no code from it.
            env: An env with the spaces that the agent has learned on, or its id.
            functions: The settings that are functions, by name, since no file holds those.

        Returns:
            The agent, of the class that was saved.
        """
        env = made(env)
        with storage.read_agent(path, Registry.name_of(cls), functions or {}) as stored:
            kind = cls.kinds.find("its agent", stored.kind, cls)
            if not issubclass(kind, cls):
                raise ValueError(f"it holds a {stored.kind}, not a {Registry.name_of(cls)}")
            agent = kind.__new__(kind)
            memory = Earlier(stored.arrays, is_from_file=True)
            agent._construct(env, stored.settings, Inheritance(memory, stored.spaces))
            agent._record = stored.record
        return agent

    def __getstate__(self) -> dict[str, Any]:
        return {
            "envs": (self._given_env, self.env),
            "seed": self.seed,
            "stored": self._stored(),
            "keepsakes": self._keepsakes(),
            "chosen": self._arguments.chosen,
            "has_seeded_env": self._has_seeded_env,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The arrays may be another agent's, or a read-only map of a file, as with joblib.
        stored = state["stored"]
        arrays = {name: np.array(array, order="C") for name, array in stored.arrays.items()}
        given, env = state["envs"]
        self._construct(
            given, stored.settings, Inheritance(Earlier(arrays), {}, state["seed"], env)
        )
        self._keep(copy.deepcopy(state["keepsakes"]))
        self._arguments.chosen, self._has_seeded_env = set(state["chosen"]), state["has_seeded_env"]
        self._record = Record(stored.record.steps, stored.record.returns, stored.record.lengths)
