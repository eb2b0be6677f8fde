"""What every agent can do."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Self, cast

import numpy as np

from bellgym.agents.runtime.fusion import Fusion, fuse
from bellgym.agents.runtime.interrupts import interrupts_deferred
from bellgym.agents.runtime.rebuilding import Rebuildable
from bellgym.agents.runtime.training import EPISODES_PER_CHUNK, Training
from bellgym.agents.runtime.watching import require_spaces, spaces_of
from bellgym.core import checks
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.episodes import RecordsEpisodes
from bellgym.core.progress import progress
from bellgym.core.users_code import is_ours
from bellgym.core.world import Env
from bellgym.envs.shared.task import NO_LIMIT
from bellgym.wrappers.shaping.single import gamma_conflict


class Agent(Rebuildable, RecordsEpisodes):
    """A learner on one env, with Stable-Baselines3's verbs.

    Each argument of the constructor is an attribute. Assigning one takes effect and keeps what
    was learned; any other assignment raises. A subclass gives `build_learner`, `sense` and
    `actions`, and takes its arrays from `memory`.

    `copy`, `pickle` and `joblib` each give an agent with values of its own, which goes on with a
    new episode.

    Attributes:
        env: The env that it learns on. It can be swapped for one with the same spaces.
        gamma: Its discount.
        seed: Its seed, drawn at random if none was given. It also seeds the env.

    Example:
        >>> from bellgym.agents import EpsilonGreedy, QLearning
        >>> agent = QLearning("GridWorld-v0", seed=0).learn(1000)
        >>> agent.exploration = EpsilonGreedy(0.01)
        >>> agent.learn(1000)
        QLearning(exploration=EpsilonGreedy(epsilon=0.01), seed=0)
    """

    def __init__(self, env: Env | str, gamma: float, seed: int | None) -> None:
        super().__init__(env, seed)
        self.gamma = checks.discount(gamma)
        self._require_suitable_env()

    def _require_suitable_env(self) -> None:
        if conflict := gamma_conflict(self.env, self.gamma):
            raise ValueError(conflict)

    @abstractmethod
    def sense(self, observation: Any) -> Any:
        """Check one observation, and give it the type that the fused world's `observe` has."""

    def perceive(self, observation: Any, info: dict[str, Any], is_terminal: bool = False) -> Any:
        """`sense` what a step from Python has given, and take note of its `info`."""
        return self.sense(observation)

    @abstractmethod
    def actions(self, observation: Any, deterministic: bool) -> Array:
        """The action for one observation, or for each in a batch. Must not disturb learning."""

    def notice_edits(self) -> None:
        """Called before learning goes on, if the user may have written to the agent's values."""

    def check_health(self) -> None:
        """Called between chunks of training; raises if learning has gone wrong."""

    def on_pause(self) -> None:
        """Called after a step in which the rule called `pause.request()`. It may use any Python."""

    @property
    def needs_python(self) -> bool:
        """Whether the agent itself has to call a Python function at every step.

        A user's own learner is stepped from Python too, where the env checks its actions.
        """
        return not is_ours(type(self.learner))

    @property
    def num_timesteps(self) -> int:
        """The real steps of its whole life."""
        return self._record.steps

    @property
    def episode_returns(self) -> Floats:
        """The undiscounted return of each finished episode, as the agent saw it."""
        return self._record.returns

    @property
    def episode_lengths(self) -> Ints:
        """The steps of each finished episode."""
        return self._record.lengths

    @property
    def fused(self) -> bool:
        """Whether env and agent run as one compiled loop. The results are the same either way.

        `TimeLimit`, `OrderEnforcing`, `PassiveEnvChecker` and `RecordEpisodeStatistics` keep an
        agent fused. The last still gets its returns and lengths, but its episode times are
        averages.
        """
        return not self.needs_python and self.unfused_layer is None

    @property
    def unfused_layer(self) -> Env | None:
        """The layer that makes the agent step the env from Python, if there is one."""
        fusion = self._fuse()
        return None if isinstance(fusion, Fusion) else fusion

    def _fuse(self) -> Fusion | Env:
        return fuse(self.env)

    def learn(
        self,
        total_timesteps: int,
        callback: Callable[[Self], object] | None = None,
        *,
        callback_every: int = 10_000,
        progress_bar: bool = False,
    ) -> Self:
        """Take more steps. `learn(a).learn(b)` equals `learn(a + b)`.

        Ctrl-C raises `KeyboardInterrupt` between two steps, so the agent can go on or be saved.
        If something else has used the env in the meantime, a new episode begins.

        Args:
            total_timesteps: How many.
            callback: Called with the agent. Learning stops if it returns False.
            callback_every: It is called whenever the lifetime steps reach a multiple of this.
            progress_bar: Show one on standard error.

        Returns:
            The agent.
        """
        steps = checks.integer("total_timesteps", total_timesteps)
        every = checks.integer("callback_every", callback_every, 1) if callback else NO_LIMIT
        if callback is not None and not callable(callback):
            raise ValueError(f"callback must be a function of the agent; got {callback!r}.")
        end = self.num_timesteps + steps
        with progress("Learning", steps, progress_bar) as advance:
            self.notice_edits()
            while (now := self.num_timesteps) < end:
                self._run_chunk(min(end, now + every - now % every), EPISODES_PER_CHUNK)
                advance(self.num_timesteps - now)
                if callback and self.num_timesteps % every == 0:
                    answer = callback(self)
                    if answer is False or answer is np.False_:
                        break
                    self.notice_edits()
        return self

    def learn_episodes(self, n_episodes: int, *, max_steps: int | None = None) -> Self:
        """Learn until this many more episodes have ended, as textbooks count.

        Args:
            n_episodes: How many.
            max_steps: Stop after so many more steps, even if fewer episodes have ended.

        Returns:
            The agent.
        """
        remaining, until = checks.integer("n_episodes", n_episodes), NO_LIMIT
        if max_steps is not None:
            until = min(until, self.num_timesteps + checks.integer("max_steps", max_steps))
        self.notice_edits()
        while remaining and self.num_timesteps < until:
            remaining -= self._run_chunk(until, remaining)
        return self

    def prepare(self) -> None:
        """Compile now and begin an episode, so that timing `learn` measures only learning."""
        if self._training is None or not self._training.can_go_on():
            self._training, seed = None, None
            require_spaces(self._spaces, spaces_of(self.env))
            self._require_suitable_env()
            self.follow_env()
            if not self._has_seeded_env:
                seeds = np.random.SeedSequence([self.seed, self.num_timesteps, 1])
                seed = int(seeds.generate_state(1)[0])
            self._training = Training(self.env, self.perceive, seed, self._record)
            self._has_seeded_env = True
        if self.memory.seen and self.memory.make_room():  # A reset may have shown something new.
            self._change({})
            self.prepare()
        elif not self._training.is_attached(self.learner):
            stop = self.memory.flags if self.memory.may_pause else None
            fusion = self._fuse()
            may_fuse = isinstance(fusion, Fusion) and not self.needs_python
            self._training.attach(self.learner, stop, cast(Fusion, fusion) if may_fuse else None)

    def _run_chunk(self, until: int, most_episodes: int) -> int:
        """Returns how many episodes have ended."""
        self.prepare()
        training, flags = self._training, self.memory.flags
        assert training is not None
        with interrupts_deferred():
            flags[:] = 0
            n_episodes = training.run_chunk(until, most_episodes)
            if flags[0] and self.memory.make_room():
                self._change({})
            if flags[1]:
                training.reconsider()
                self.on_pause()
                self.notice_edits()
        self.check_health()
        return n_episodes

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Array, None]:
        """Choose an action without learning.

        Args:
            observation: One observation, or a batch.
            state: Ignored, like `episode_start`. Stable-Baselines3 passes both.
            deterministic: Take the greedy action, and not one that explores.

        Returns:
            The action or actions, and None.
        """
        return self.actions(observation, deterministic), None
