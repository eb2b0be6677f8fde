"""A few real episodes before the search, to see which attributes change, and how."""

import math
import random
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from bellgym.planning.exploring.counters import Path
from bellgym.planning.exploring.interruptions import Refusal, Restart
from bellgym.planning.exploring.roles import (
    Roles,
    holds_numbers,
    is_collection,
    numbers_in,
    paths_named,
)
from bellgym.planning.exploring.runner import Runner, carries_over
from bellgym.planning.exploring.snapshots import Snapshot, key_of_snapshot, unshared

_EPISODES, _STEPS = 10, 20


class Rehearsal:
    """Plays at random, and guesses the roles from what it sees.

    Attributes:
        endings: A snapshot from the end of each episode.
        observations: All that the env has shown.
    """

    def __init__(self, runner: Runner, seeds: Sequence[int] | None, ignore: Sequence[str]) -> None:
        self._runner, self._snapshots = runner, runner.snapshots
        self._seeds: Sequence[int | None] = seeds or [None]
        self.endings: list[Snapshot] = []
        self.observations: list[Any] = []
        runner.adopt(Roles())
        runner.sandbox.generators.draw_really(0)
        episodes = [self._play(episode) for episode in range(_EPISODES)]
        self.roles = Roles(paths_named(ignore, self._snapshots))
        numbers = [[values for _, values in episode] for episode in episodes]
        for path, first in numbers[0][0].items():
            if all(x.get(path) == first + t for some in numbers for t, x in enumerate(some)):
                self.roles.clocks[path] = first
            firsts = [some[0].get(path, first) for some in numbers]
            if first != firsts[-1] and all(a <= b for a, b in pairwise(firsts)):
                self.roles.growing.add(path)
        self.roles.histories = self._histories([snapshot for snapshot, _ in max(episodes, key=len)])
        self._suppose([moment for episode in episodes for moment in episode])

    def _histories(self, episode: list[Snapshot]) -> dict[Path, int]:
        found = {}
        for path, *parts in zip(self._snapshots.places, *episode, strict=False):
            if all(isinstance(part.value, list) and part.contents for part in parts):
                lengths = [len(part.contents.containers[0][1]) for part in parts]
                if all(a < b for a, b in pairwise(lengths)):
                    found[path] = len(episode) - 1
        return found

    def _play(self, episode: int) -> list[tuple[Snapshot, dict[Path, Any]]]:
        runner, luck = self._runner, random.Random(episode)
        reply, moments = runner.plain_reset(self._seeds[episode % len(self._seeds)]), []
        for step in range(_STEPS + 1):
            moments.append((self._snapshots.take(), numbers_in(self._snapshots)))
            self.observations.append(
                np.copy(x) if type(x := reply.observation) is np.ndarray else x
            )
            if step == _STEPS or reply.terminated or reply.truncated:
                break
            mask = runner.mask(reply) or [True] * runner.n_actions
            if not any(mask):
                break
            reply = runner.plain_step(luck.choices(range(runner.n_actions), mask)[0])
        self._snapshots.check_constants(runner.sandbox.base)
        self.endings.append(moments[-1][0])
        return moments

    def _suppose(self, moments: list[tuple[Snapshot, dict[Path, Any]]]) -> bool:
        (first, numbers), changed, counted = moments[0], set[Path](), set[Path]()
        for snapshot, values in moments:
            changed.update(self._snapshots.differences(first, snapshot))
            counted.update(path for path, x in values.items() if x != numbers.get(path, x))
        logs = self._logs_among(changed - counted, [snapshot for snapshot, _ in moments])
        self.roles.logs = logs | self.roles.logs
        return self.roles.suppose(changed, counted | logs.keys())

    def _logs_among(self, changed: set[Path], snapshots: list[Snapshot]) -> dict[Path, bool]:
        """The collections that may only be written to, and whether each holds just numbers."""
        values, unfit = defaultdict[Path, dict[int, Any]](dict), set[Path]()
        for snapshot in snapshots:
            found = zip(self._snapshots.places, snapshot, unshared(snapshot), strict=False)
            for path, part, is_unshared in found:
                if path in changed and is_collection(part.value):
                    values[path][id(part.value)] = part.value
                    if not is_unshared:  # What is written could be read under another name.
                        unfit.add(path)
        return {x: all(map(holds_numbers, values[x].values())) for x in values.keys() - unfit}

    def learn_from(self, snapshots: Iterable[Snapshot]) -> None:
        """Begin the search again if these show a change that the rehearsal did not."""
        moments = []
        for snapshot in snapshots:
            self._snapshots.return_to(snapshot)
            moments.append((snapshot, numbers_in(self._snapshots)))
        if self._suppose(moments):
            raise Restart

    def require_fresh_starts(self, endings: Sequence[Snapshot]) -> None:
        """Refuse an env whose reset depends on where the episode before has ended."""
        runner, base = self._runner, tuple(self._runner.sandbox.base)
        for k, ending in enumerate(endings):
            starts, befores = [], (base, self._snapshots.completed(ending, base))
            for before in befores:
                runner.sandbox.generators.draw_really(k)
                runner.reset(before, self._seeds[k % len(self._seeds)])
                starts.append(runner.state())
            if place := next(self._snapshots.differences(*starts), None):
                self.learn_from(starts)
                if not self._are_alike_by_chance(*befores):
                    raise carries_over(place[1])

    def _are_alike_by_chance(self, one: Snapshot, other: Snapshot) -> bool:
        """A reset may shuffle what the last one has shuffled, and still give the same odds."""
        runner = self._runner

        def start(before: Snapshot) -> Hashable:
            runner.reset(before)
            return key_of_snapshot(runner.state())

        runner.sandbox.generators.draw_by_script()
        try:
            odds, others = (runner.sandbox.chance.ways(partial(start, x)) for x in (one, other))
        except Refusal:
            return False
        return all(math.isclose(chance, others.get(key, 0)) for key, chance in odds.items())

    def require_repeating_observations(self) -> None:
        """Refuse at once an env whose observations look continuous."""
        shown = [x for x in self.observations if isinstance(x, np.ndarray) and x.dtype.kind == "f"]
        values = np.unique(np.concatenate([[], *(x.ravel() for x in shown)]))
        if np.count_nonzero(np.mod(values, 1)) > max(100, 0.8 * len(shown)):
            raise Refusal(
                "its observations look continuous. If they are not, pass bellgym.Model.explore(env)"
            )
