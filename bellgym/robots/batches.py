"""Checking many poses or motions, with another one in each of the sixteen lanes.

The proof is that of `certify`, which spends all the lanes on one motion.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bellgym.core.arrays import Bools, Floats
from bellgym.core.jit import compiled, entry_point, hot_loop, kernel
from bellgym.core.lanes import (
    WIDTH,
    Singles,
    greater,
    in_every_lane,
    lanes_below,
    lesser,
    load,
    new_rows,
    store,
)
from bellgym.robots.certify import MOST_STRETCHES
from bellgym.robots.checker import Checker
from bellgym.robots.linkage import within_a_turn
from bellgym.robots.packing import with_own_memory

_POSES_AT_ONCE, _MOTIONS_AT_ONCE = 2**14, 2**11  # Ctrl-C waits for these.
#: A stretch notes which sweeps are still in doubt, in so many bits. Further sweeps share them.
_BITS = 48
_ALL = 2**_BITS - 1


@kernel
class Batch(NamedTuple):
    """A checker, with room for what each lane is about."""

    checker: Checker
    levers: Singles  # (sweeps, joints)
    gaps: Singles  # (sweeps, lanes) the least gap of the checks that share these levers
    sweeps: Singles  # (sweeps, lanes)
    changes: Singles  # (joints, lanes) how far each joint moves
    spare: Singles  # (2, lanes)
    taken: Floats  # (lanes, 4) a motion's number, a stretch's middle and half length, its doubts
    waiting: Floats  # (n, 4) the same for the stretches that are not yet vouched for

    def place(self, starts: Floats, ends: Floats, count: int) -> None:
        """Place the robot in the middle of the first `count` stretches that are taken."""
        linkage = self.checker.linkage
        for body in range(1, len(linkage.joints)):
            joint = linkage.joints[body]
            for lane in range(count):
                i, j = np.uint32(self.taken[lane, 0]), np.uint32(joint["column"])
                q = starts[i, j] + self.taken[lane, 1] * (ends[i, j] - starts[i, j])
                value = joint["multiplier"] * q + joint["offset"]
                self.spare[0, lane] = value if joint["slides"] else within_a_turn(value)
            linkage.place_body(body, load(self.spare, 0))

    def take(self, starts: Floats, ends: Floats, first: int, count: int) -> int:
        """Take `count` waiting stretches, and set each gap to what would vouch for all of one.

        Returns:
            The doubts of them all.
        """
        doubts = 0
        for lane in range(count):
            for k in range(4):
                self.taken[lane, k] = self.waiting[first + lane, k]
            i = np.uint32(self.taken[lane, 0])
            self.spare[1, lane], doubts = self.taken[lane, 2], doubts | int(self.taken[lane, 3])
            for j in range(len(self.changes)):
                self.changes[j, lane] = abs(ends[i, j] - starts[i, j])
        for row in range(len(self.levers)):
            sweep = in_every_lane(1e-3 * self.checker.contact)  # It will be divided by.
            for j in range(len(self.changes)):
                sweep = sweep + load(self.changes, j) * self.levers[row, j]
            store(self.sweeps, row, sweep)
            store(self.gaps, row, sweep * load(self.spare, 1) + self.checker.contact)
        return doubts

    def add_stretch(self, row: int, motion: int, middle: float, half: float, doubts: int) -> None:
        self.waiting[row, 0], self.waiting[row, 1] = motion, middle
        self.waiting[row, 2], self.waiting[row, 3] = half, doubts


@hot_loop
def _measure(batch: Batch, starts: Floats, ends: Floats, count: int, doubts: int) -> int:
    """Lower the batch's gaps to the true ones. Returns a bit for each lane that is free."""
    checker, free = batch.checker, (1 << count) - 1
    batch.place(starts, ends, count)
    checker.place_balls()
    for check in checker.checks:
        row = int(np.int64(check["sweep"]))
        if free and doubts >> row % _BITS & 1:
            gap = checker.gap(check, load(batch.gaps, row), free)
            store(batch.gaps, row, gap)
            free &= ~lanes_below(gap, checker.contact)
    return free


@compiled
def _measure_poses(batch: Batch, q: Floats, sweeps: Singles, free: Bools, shares: Singles) -> None:
    contact, gaps, spare, taken = batch.checker.contact, batch.gaps, batch.spare, batch.taken
    for first in range(0, len(q), WIDTH):
        count = min(WIDTH, len(q) - first)
        for lane in range(count):
            taken[lane, 0] = first + lane
        for row in range(len(gaps)):
            enough = in_every_lane(0.0)
            for turn in range(len(sweeps)):
                enough = greater(enough, sweeps[turn, row])
            store(gaps, row, enough + contact)
        verdicts = _measure(batch, q, q, count, _ALL)
        for lane in range(count):
            free[first + lane] = verdicts >> lane & 1
        for turn in range(len(sweeps)):
            share = in_every_lane(1.0)
            for row in range(len(gaps)):
                share = lesser(share, (load(gaps, row) - contact / 2) / sweeps[turn, row])
            store(spare, 0, share)
            for lane in range(count):
                shares[first + lane, turn] = spare[0, lane]


@compiled
def _certify(batch: Batch, starts: Floats, ends: Floats, vouched: Floats, free: Bools) -> None:
    checker, _, gaps, sweeps, _, spare, taken, _ = batch
    fresh = n_waiting = 0
    while n_waiting or fresh < len(free):
        while n_waiting < WIDTH and fresh < len(free):
            low, high = vouched[fresh, 0], 1 - vouched[fresh, 1]
            batch.add_stretch(n_waiting, fresh, (low + high) / 2, (high - low) / 2, _ALL)
            fresh, n_waiting = fresh + 1, n_waiting + 1
        count = min(n_waiting, WIDTH)
        n_waiting -= count
        verdicts = _measure(batch, starts, ends, count, batch.take(starts, ends, n_waiting, count))
        shares, doubts = in_every_lane(1.0), 0
        for row in range(len(gaps)):
            share = (load(gaps, row) - checker.contact / 2) / load(sweeps, row)
            if lanes_below(share, load(spare, 1)) & verdicts:
                shares, doubts = lesser(shares, share), doubts | 1 << row % _BITS
        store(spare, 0, shares)
        for lane in range(count):
            motion, middle, half = int(taken[lane, 0]), taken[lane, 1], taken[lane, 2]
            free[motion] &= verdicts >> lane & 1 == 1
            rest = (half - spare[0, lane]) / 2  # Half of what is left on each side.
            batch.add_stretch(n_waiting, motion, middle - half + rest, rest, doubts)
            batch.add_stretch(n_waiting + 1, motion, middle + half - rest, rest, doubts)
            n_waiting += 2 * (free[motion] & (rest > 0))


#: Every robot has the same types, and checking them would take longer than a small batch does.
_entry_points: dict[Any, Callable[..., None]] = {}


class Batches:
    """Checks arrays of configurations, whatever the joints' limits. Threads may share one."""

    def __init__(self, checker: Checker, levers: Floats) -> None:
        self._checker, self._levers = checker, levers.astype(np.float32)
        self._idle: list[Batch] = []

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_idle": []}

    def _new_batch(self) -> Batch:
        n_sweeps, n_joints = self._levers.shape
        gaps, sweeps, changes, spare = map(new_rows, (n_sweeps, n_sweeps, n_joints, 2))
        checker, taken = with_own_memory(self._checker), np.zeros((WIDTH, 4))
        waiting = np.empty((MOST_STRETCHES, 4))
        return Batch(checker, self._levers, gaps, sweeps, changes, spare, taken, waiting)

    def _run(self, function: Callable[..., None], *arrays: Any) -> None:
        try:
            batch = self._idle.pop()
        except IndexError:
            batch = self._new_batch()
        if function not in _entry_points:
            _entry_points[function] = entry_point(function, batch, *arrays)
        _entry_points[function](batch, *arrays)
        self._idle.append(batch)

    def measure(self, q: Floats, turns: Floats | None = None) -> tuple[Bools, Singles]:
        """Which of the (n, joints) configurations are free, and how much each vouches for.

        Returns:
            (n,) The verdicts, and (n, turns) the share of each of the (turns, joints) motions
            that is sure to be free when it begins or ends there.
        """
        q = np.ascontiguousarray(q, np.float64)
        sweeps: Singles = np.empty((0, 0), np.float32)
        if turns is not None:
            sweeps = (abs(turns) @ self._levers.T + 1e-3 * self._checker.contact).astype(np.float32)
        free, shares = np.empty(len(q), bool), np.empty((len(q), len(sweeps)), np.float32)
        for first in range(0, len(q), _POSES_AT_ONCE):
            part = slice(first, first + _POSES_AT_ONCE)
            self._run(_measure_poses, q[part], sweeps, free[part], shares[part])
        return free, shares

    def certify(self, starts: Floats, ends: Floats, vouched: Floats | None = None) -> Bools:
        """Which motions are free. `vouched` is (n, 2): the share at each end that surely is."""
        vouched = np.zeros((len(starts), 2)) if vouched is None else vouched
        starts, ends = (np.ascontiguousarray(q, np.float64) for q in (starts, ends))
        free = np.ones(len(starts), bool)
        for first in range(0, len(free), _MOTIONS_AT_ONCE):
            part = slice(first, first + _MOTIONS_AT_ONCE)
            self._run(_certify, starts[part], ends[part], vouched[part], free[part])
        return free
