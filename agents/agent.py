"""What every agent can do: learn, predict, save and load."""

import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

import gymnasium as gym
import numpy as np

from bellgym.agents.parts.settings import Memory, from_data, to_data
from bellgym.agents.runtime import storage
from bellgym.agents.runtime.fusion import Fusion, fuse
from bellgym.agents.runtime.interrupts import interrupts_deferred
from bellgym.agents.runtime.loop import Learner, Position, interact, interact_fused
from bellgym.agents.runtime.stepping import CalledLearner, SteppedWorld, explaining_mistakes
from bellgym.core import checks
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.files import PathLike
from bellgym.core.jit import entry_point
from bellgym.core.progress import progress
from bellgym.core.signatures import keywords
from bellgym.core.users_code import is_ours, require_unchanged, users_functions
from bellgym.core.world import Env, layers
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.task import NO_LIMIT
from bellgym.wrappers.shaping.single import gamma_conflict

_CHUNK_SECONDS = 0.05  # how long Ctrl-C and the progress bar may have to wait
_EPISODES_PER_CHUNK = 2**14


class Agent(ABC):
    """A learner on one env, with Stable-Baselines3's verbs.

    A subclass sets `learner`, allocates all its arrays from `memory`, and puts the keyword
    arguments that rebuild it in `settings`.

    Attributes:
        env: The env that it learns on.
        gamma: Its discount.
        seed: Its seed, drawn at random if none was given. It also seeds the env.
    """

    kinds: ClassVar[dict[str, type["Agent"]]] = {}
    learner: Learner

    def __init_subclass__(cls) -> None:
        Agent.kinds[cls.__name__] = cls

    def __new__(cls, *_: Any, **settings: Any) -> Self:
        if is_ours(cls) and (known := keywords(cls)):  # Python's own error would suggest nothing.
            checks.known_keys(cls.__name__, settings, ["env", *known])
        return super().__new__(cls)

    def __init__(self, env: Env | str, gamma: float, seed: int | None) -> None:
        self.env = gym.make(env) if isinstance(env, str) else env
        if not isinstance(self.env, gym.Env):
            raise ValueError(f"env must be one Gymnasium env, as gym.make gives; got {env!r}.")
        self.gamma = checks.discount(gamma)
        if conflict := gamma_conflict(self.env, self.gamma):
            raise ValueError(conflict)
        seed = secrets.randbits(62) if seed is None else seed
        self.seed = checks.integer("seed", seed, 0, 2**128)
        self.settings: dict[str, Any] = {"gamma": self.gamma, "seed": self.seed}
        self.memory = Memory(self.seed)
        self._position = Position((0, 0), 0, 0, 0.0)
        self._returns: list[Floats] = [np.zeros(0)]
        self._lengths: list[Ints] = [np.zeros(0, np.int64)]
        self._run: Callable[[int, int], int] | None = None
        self._left_env_at: Any = None
        self._seeded_env: Env | None = None
        self._chunk = 1

    @abstractmethod
    def sense(self, observation: Any) -> Any:
        """Check one observation, and give it the type that the fused world's `observe` has."""

    @abstractmethod
    def actions(self, observation: Any, deterministic: bool) -> Array:
        """The action for one observation, or for each in a batch. Must not disturb learning."""

    def check_health(self) -> None:  # noqa: B027
        """Called between chunks of training; raises if learning has gone wrong."""

    @property
    def num_timesteps(self) -> int:
        """The real steps of its whole life."""
        return self._position.time

    @property
    def episode_returns(self) -> Floats:
        """The undiscounted return of each finished episode, as the agent saw it."""
        self._returns = [np.concatenate(self._returns)]
        return self._returns[0]

    @property
    def episode_lengths(self) -> Ints:
        """The steps of each finished episode."""
        self._lengths = [np.concatenate(self._lengths)]
        return self._lengths[0]

    @property
    def fused(self) -> bool:
        """Whether env and agent run as one compiled loop. The results are the same either way."""
        return self.unfused_layer is None

    @property
    def unfused_layer(self) -> Env | None:
        """The layer that makes the agent step the env from Python, if there is one."""
        fusion = fuse(self.env)
        return None if isinstance(fusion, Fusion) else fusion

    def learn(
        self,
        total_timesteps: int,
        callback: Callable[[Self], object] | None = None,
        *,
        callback_every: int = 10_000,
        progress_bar: bool = False,
    ) -> Self:
        """Take this many more steps. `learn(a).learn(b)` equals `learn(a + b)`.

        Ctrl-C raises `KeyboardInterrupt` between two steps, so the agent can go on or be saved.
        If something else has used the env in the meantime, a new episode begins.

        Args:
            callback: Called with the agent whenever its lifetime steps reach a multiple of
                `callback_every`. Learning stops if it returns False.
            progress_bar: Show one on standard error.
        """
        steps = checks.integer("total_timesteps", total_timesteps)
        every = checks.integer("callback_every", callback_every, 1) if callback else NO_LIMIT
        if callback is not None and not callable(callback):
            raise ValueError(f"callback must be a function of the agent; got {callback!r}.")
        end = self.num_timesteps + steps
        with progress("Learning", steps, progress_bar) as advance:
            while (now := self.num_timesteps) < end:
                self._run_chunk(min(end, now + self._chunk, now + every - now % every))
                advance(self.num_timesteps - now)
                if callback and self.num_timesteps % every == 0:
                    answer = callback(self)
                    if answer is False or answer is np.False_:
                        break
        return self

    def learn_episodes(self, n_episodes: int) -> Self:
        """Learn until this many more episodes have ended, as textbooks count."""
        remaining = checks.integer("n_episodes", n_episodes)
        while remaining:
            remaining -= self._run_chunk(self.num_timesteps + self._chunk, remaining)
        return self

    def prepare(self) -> None:
        """Compile now and begin an episode, so that timing `learn` measures only learning."""
        if self._run is None or self._left_env_at != self._env_fingerprint():
            self._run = self._begin_episode()
            self._left_env_at = self._env_fingerprint()

    def _run_chunk(self, until: int, most_episodes: int = _EPISODES_PER_CHUNK) -> int:
        """Returns how many episodes have ended."""
        self.prepare()
        assert self._run is not None
        run, self._run, before = self._run, None, self.num_timesteps
        with interrupts_deferred():
            began = time.perf_counter()
            n_episodes = run(until, most_episodes)
            steps = self.num_timesteps - before
            affordable = steps * _CHUNK_SECONDS / (time.perf_counter() - began + 1e-9)
            self._chunk = int(max(1, min(affordable, 16 * self._chunk)))
            self._run, self._left_env_at = run, self._env_fingerprint()
        self.check_health()
        return n_episodes

    def _env_fingerprint(self) -> Any:
        """Changes when anyone steps or resets the env, as far as that can be seen."""
        base = self.env.unwrapped
        if isinstance(base, CompiledEnv):
            return id(self.env), id(base.task), base.n_resets, base.copies.elapsed.item(0)
        clocks = [vars(layer).get("_elapsed_steps") for layer in layers(self.env)]
        return id(self.env), clocks, repr(base.np_random.bit_generator.state)

    def _begin_episode(self) -> Callable[[int, int], int]:
        """Reset the env, and return the function that trains on from there."""
        now, seed = self.num_timesteps, None
        if self._seeded_env is not self.env:
            seed = int(np.random.SeedSequence([self.seed, now, 1]).generate_state(1)[0])
        world = SteppedWorld(self.env, self.sense)
        world.reset(0, seed)
        self._seeded_env = self.env
        called = CalledLearner(self.learner, world.observe(0))
        self._position = Position(called.begin(world.observe(0), now), now, 0, 0.0)
        log = np.empty(_EPISODES_PER_CHUNK), np.empty(_EPISODES_PER_CHUNK, np.int64)
        fusion = fuse(self.env)
        loop: Callable[..., Any]
        with explaining_mistakes(self.learner, world.observe(0)):
            if isinstance(fusion, Fusion):
                actors = fusion.world, self.learner
                compiled = entry_point(interact_fused, *actors, self._position, 0, 0, *log)
                loop, limit = partial(compiled, *actors), fusion.limit
                self._chunk = max(self._chunk, 2**14)
            else:
                called.prepare()
                loop, limit = partial(interact, world, called), NO_LIMIT
        compiled_in = list(users_functions(self.learner))

        def run(until: int, most_episodes: int) -> int:
            for function in compiled_in:
                require_unchanged(function)
            returns, lengths = log[0][:most_episodes], log[1][:most_episodes]
            result = loop(self._position, until, limit, returns, lengths)
            self._position, n_episodes = Position(*result[:-1]), result[-1]
            self._returns.append(returns[:n_episodes].copy())
            self._lengths.append(lengths[:n_episodes].copy())
            if isinstance(fusion, Fusion):
                fusion.hand_back(self._position.age)
            return int(n_episodes)

        return run

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Array, None]:
        """The greedy action, or else an exploring one, for an observation or a batch."""
        return self.actions(observation, deterministic), None

    def save(self, path: PathLike) -> None:
        """Write the agent, but not its env, to exactly this path. A failure keeps the old file."""
        header = {
            "agent": type(self).__name__,
            "settings": to_data(self.settings),
            "num_timesteps": self.num_timesteps,
        }
        log = {"episode_returns": self.episode_returns, "episode_lengths": self.episode_lengths}
        storage.write_agent(path, header, self.memory.arrays | log)

    @classmethod
    def load(cls, path: PathLike, env: Env | str) -> Self:
        """A saved agent, on an env with the same spaces. Learning goes on with a new episode."""
        with storage.read_agent(path) as (header, arrays):
            kind = Agent.kinds[checks.one_of("its agent", header["agent"], Agent.kinds)]
            if not issubclass(kind, cls):
                raise ValueError(f"it holds a {kind.__name__}, not a {cls.__name__}")
            agent = kind(env, **from_data(header["settings"]))
            for name in agent.memory.arrays:
                agent.memory.restore(name, arrays[name])
            agent.check_health()
            steps = checks.integer("num_timesteps", header["num_timesteps"])
            agent._position = agent._position._replace(time=steps)
            agent._returns = [arrays["episode_returns"].astype(float).ravel()]
            agent._lengths = [arrays["episode_lengths"].astype(np.int64).ravel()]
        return agent

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_run": None}
