"""Resetting and stepping a borrowed env, with its attributes in their roles."""

import inspect
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from bellgym.core.world import layers, require_same_actions
from bellgym.planning.exploring.contents import PLAIN, Contents
from bellgym.planning.exploring.counters import Matters, Path, Tally
from bellgym.planning.exploring.draws import ContinuousNoise
from bellgym.planning.exploring.interruptions import Refusal, Restart
from bellgym.planning.exploring.roles import Roles, Watch, home_of, name_of
from bellgym.planning.exploring.sandbox import Sandbox
from bellgym.planning.exploring.snapshots import Snapshot
from bellgym.planning.exploring.stand_ins import generator_behind


class Reply(NamedTuple):
    """What a reset or a step gives."""

    observation: Any
    reward: Any
    terminated: bool
    truncated: bool
    info: dict[str, Any]


def carries_over(name: str) -> Refusal:
    """The refusal for an env whose episodes are not independent."""
    return Refusal(
        f"its attribute {name} carries over from one episode to the next, so the task may change "
        f"as it is played. If that does not matter, pass ignore=[{name!r}] to Model.explore"
    )


class Runner:
    """Drives the env in a sandbox.

    Attributes:
        time: How many steps the withheld clocks pretend to have counted.
        flips: After how many more steps their comparisons so far would come out otherwise.
    """

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox, self.env, self.snapshots = sandbox, sandbox.env, sandbox.snapshots
        space = self.env.action_space
        if not isinstance(space, spaces.Discrete):
            raise Refusal(f"its actions are {space}, and only Discrete ones can be listed")
        self.n_actions, self.first_action = int(space.n), int(space.start)
        self.roles, self.time, self.flips = Roles(), 0, dict[int, Path]()
        self._taken: dict[tuple[int, str], Path] = {}
        self._unread: list[Path] = []
        self._tallies: list[Path] = []
        self._first_values: list[tuple[Path, Any, Contents | None]] = []
        maskers = [x for x in layers(self.env) if "action_masks" in dir(x)]
        self._masker: Any = maskers[-1] if maskers else None

    def adopt(self, roles: Roles) -> None:
        """Keep attributes out of the state from now on, as these roles say."""
        self.roles, self._unread = roles, []
        self._taken.clear()
        for path in sorted(roles.unread):
            layer, name = self.sandbox.layers[path[0]], path[1]
            old = inspect.getattr_static(type(layer), name, Watch)
            if not isinstance(old, Watch):
                if old is not Watch and "__get__" in dir(type(old)):
                    continue  # A slot or a property cannot be watched.
                self.sandbox.replace(
                    type(layer), name, Watch(name, [old] * (old is not Watch), self._taken)
                )
            self._unread.append(path)
        self._tallies = sorted(path for path in roles.tallies if path[:2] not in self._unread)
        self.snapshots.return_to(tuple(self.sandbox.base))
        self._first_values = self._held_values()

    def _held_values(self) -> list[tuple[Path, Any, Contents | None]]:
        homes = ((path, home_of(path, self.snapshots)) for path in self.roles.held)
        values = ((path, home[path[-1]]) for path, home in homes if path[-1] in home)
        sealed = self.snapshots.sealed
        return [(p, x, None if type(x) in PLAIN else Contents(x, sealed, set())) for p, x in values]

    def _hold(self, values: list[tuple[Path, Any, Contents | None]]) -> None:
        for path, value, contents in values:
            home_of(path, self.snapshots)[path[-1]] = value
            if contents:
                contents.put_back()

    def plain_reset(self, seed: int | None = None) -> Reply:
        """Reset the env as it now is. With a seed, the draws must be real ones."""
        self._hold(self._first_values)
        self._taken.clear()
        self.snapshots.met.clear()
        reply: Any = self.env.reset() if seed is None else self.env.reset(seed=seed)
        has_info = isinstance(reply, tuple) and len(reply) == 2 and isinstance(reply[1], dict)
        observation, info = reply if has_info else (reply, {})  # Old Gym gave no info.
        self.snapshots.take()
        if any(generator_behind(thing) is not None for _, thing in self.snapshots.met):
            self.sandbox.replace_new_generators(are_fixed=seed is None)
        self.sandbox.require_no_iterators()
        self.snapshots.touch()
        return Reply(observation, 0.0, False, False, info)

    def plain_step(self, action: int) -> Reply:
        """Step the env as it now is."""
        held = self._held_values() if self.roles.held else []
        self.snapshots.touch()
        reply: Any = self.env.step(self.first_action + action)
        observation, reward, terminated, *rest = reply
        self._hold(held)
        truncated, info = rest if len(rest) == 2 else (False, rest[0])
        return Reply(observation, reward, bool(terminated), bool(truncated), info or {})

    def reset(self, before: Snapshot, seed: int | None = None) -> Reply:
        """Reset from a snapshot, and see that no tally of an earlier episode plays a part."""
        self.snapshots.return_to(before)
        for path in self.roles.tallies:
            if self.roles.fits(path, (home := home_of(path, self.snapshots)).get(path[-1])):
                home[path[-1]] = self.roles.stand_in(path, None, {})
        try:
            reply = self.plain_reset(seed)
        except Matters as use:
            if use.path in self.roles.growing:
                raise carries_over(name_of(use.path)) from None
            self.roles.tallies.discard(use.path)
            raise Restart from None
        self._check_tallies(None)
        return reply

    def step(self, before: Snapshot, action: int) -> Reply:
        """Step from a snapshot that `state` has given."""
        self.snapshots.return_to(before)
        if not self._taken:
            self._taken |= {(id(self.sandbox.layers[x[0]]), x[1]): x for x in self._unread}
        for path in self._tallies:
            first = self.roles.clocks.get(path)
            now = None if first is None else first + self.time
            home_of(path, self.snapshots)[path[-1]] = self.roles.stand_in(path, now, self.flips)
        reply = self.plain_step(action)
        self._check_tallies(self.time + 1)
        return reply

    def _check_tallies(self, time: int | None) -> None:
        """Each must still be in its place, and a clock must show the time: None after a reset."""
        for path in self._tallies:
            value, first = home_of(path, self.snapshots).get(path[-1]), self.roles.clocks.get(path)
            is_own = isinstance(value, Tally) and value.path == path
            if not is_own and not self.roles.fits(path, value):
                raise Matters(path)
            shown = value.now if is_own else value if time is None else None  # type: ignore[union-attr]
            if first is not None and shown != first + (time or 0):
                del self.roles.clocks[path]
                raise Restart

    def mask(self, reply: Reply) -> bytes | None:
        """The legal actions, as `action_masks()` or the info gives them; None if all are."""
        if self._masker and self._masker.action_masks is None:
            return None  # The user has turned masks off.
        given = self._masker.action_masks() if self._masker else reply.info.get("action_mask")
        if given is None and isinstance(reply.observation, dict):
            given = reply.observation.get("action_mask")
        if given is None or (mask := np.asarray(given, bool)).all():
            return None
        if self._masker:
            require_same_actions(self.env)
        return mask.reshape(self.n_actions).tobytes()

    def withhold(self) -> None:
        """Take out of the env all that is no part of its state."""
        for path in self._tallies:
            home_of(path, self.snapshots)[path[-1]] = None
        for layer, name in self._unread:
            self.snapshots.layers[layer].pop(name, None)

    def state(self) -> Snapshot:
        """The snapshot of the state that the env is now in."""
        self.withhold()
        snapshot = self.snapshots.take()
        for index, part in enumerate(snapshot):
            if part.stand_in is not None:
                if isinstance(part.stand_in, Tally):
                    raise Matters(part.stand_in.path)
                raise ContinuousNoise(
                    f"keeps it in its attribute {self.snapshots.places[index][1]}"
                )
        self.snapshots.met.clear()
        return snapshot
