"""Proof that a whole motion is free of collisions.

When the joints move steadily by Δq, the gap of a check changes by at most its *sweep*

    sweep = Σ_j |Δq_j|·lever_j,

where lever_j bounds the distance of the moving shapes from the axis of joint j. So a pose with gap
c vouches for the share c / sweep of the motion on either side of it. Measure sixteen poses along
the motion, then keep measuring within whatever is not yet vouched for.
"""

from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Array, Floats
from bellgym.core.jit import hot_loop, kernel
from bellgym.core.lanes import (
    WIDTH,
    Lanes,
    Singles,
    in_every_lane,
    lanes_below,
    lesser,
    load,
    new_rows,
    store,
)
from bellgym.robots.checker import Checker
from bellgym.robots.packing import with_own_memory

# A batch adds at most 32 stretches, each at most half as long, and 2⁻⁶⁴ is never reached.
MOST_STRETCHES = 2 * WIDTH * 64
#: Single precision places a pose only so closely along a motion, as a share of the sweep.
_BLUR = 1e-6
_TIMES, _HALVES, _SHARES, _EVEN_TIMES = range(4)


@kernel
class Certifier(NamedTuple):
    """A checker, with what it takes to certify motions."""

    checker: Checker
    levers: Singles  # (blocks × joints, lanes) a lane for each group and each pair of groups
    sweeps: Singles  # (blocks, lanes)
    batch: Singles  # (4, lanes) each pose's time, half its stretch, the share that it vouches for
    stretches: Singles  # (n, 2) the first and last time of those that are not yet vouched for
    order: Array  # (checks,) in which they are made; it has no effect on any verdict
    pending: Array  # (checks,) those that the first batch left open

    def find_sweeps(self, start: Floats, end: Floats) -> None:
        for block in range(len(self.sweeps)):
            total = in_every_lane(1e-8 * self.checker.contact)  # It will be divided by.
            for j in range(len(start)):
                total = total + load(self.levers, block * len(start) + j) * abs(end[j] - start[j])
            store(self.sweeps, block, total)

    def promote(self, check: int) -> None:
        """Put a check first. What blocked one motion is likely to block the next."""
        carried = check
        for k in range(len(self.order)):
            self.order[k], carried = carried, self.order[k]
            if carried == check:
                break

    def next_batch(self, count: int) -> tuple[int, int]:
        """Share out the lanes among the last of `count` stretches.

        Returns:
            How many stretches are left, and how many lanes are used.
        """
        taken = min(count, WIDTH)
        pieces, lane = WIDTH // taken, 0
        for k in range(count - taken, count):
            low = self.stretches[k, 0]
            half = (self.stretches[k, 1] - low) / (2 * pieces)
            for piece in range(pieces):
                self.batch[_TIMES, lane] = low + (2 * piece + 1) * half
                self.batch[_HALVES, lane] = half
                lane += 1
        return count - taken, lane

    def note_rest(self, count: int, unsettled: int, shares: Lanes) -> int:
        """Add what some lanes do not vouch for to the `count` stretches. Returns the new count."""
        store(self.batch, _SHARES, shares)
        for lane in range(WIDTH):
            time, half = self.batch[_TIMES, lane], self.batch[_HALVES, lane]
            share = self.batch[_SHARES, lane]
            self.stretches[count, 0], self.stretches[count, 1] = time - half, time - share
            self.stretches[count + 1, 0], self.stretches[count + 1, 1] = time + share, time + half
            count += 2 * (unsettled >> lane & 1)
        return count


@hot_loop
def can_move(certifier: Certifier, start: Floats, end: Floats) -> bool:
    """Whether half the contact distance stays clear all along a straight motion.

    It is refused only if some pose on it comes within the contact distance.
    """
    checker, _, _, batch, _, order, pending = certifier
    certifier.find_sweeps(start, end)
    store(batch, _TIMES, load(batch, _EVEN_TIMES))
    store(batch, _HALVES, in_every_lane(0.5 / WIDTH))
    used, n_stretches, n_checks, is_first = 1, 0, len(checker.checks), True
    for j in range(len(start)):
        used = used if start[j] == end[j] else 2**WIDTH - 1
    contact = np.float32(checker.contact)
    while True:
        checker.linkage.place(start, end, load(batch, _TIMES))
        checker.place_balls()
        shares = halves = load(batch, _HALVES)
        n_pending = 0
        for k in range(n_checks):
            number = order[k] if is_first else pending[k]
            check = checker.checks[number]
            sweep = certifier.sweeps[check["sweep"] // WIDTH, check["sweep"] % WIDTH]
            least = max(contact, np.float32(_BLUR) * sweep)
            enough = halves * sweep + least
            gap = checker.gap(check, enough, used)
            if lanes_below(gap, enough) & used:
                if lanes_below(gap, least) & used:
                    certifier.promote(number)
                    return False
                shares = lesser(shares, (gap - least / 2) / sweep)
                if is_first:
                    pending[n_pending], n_pending = number, n_pending + 1
        if is_first:
            n_checks, is_first = n_pending, False
        unsettled = lanes_below(shares, halves) & used
        if unsettled:
            n_stretches = certifier.note_rest(n_stretches, unsettled, shares)
        if not n_stretches:
            return True
        n_stretches, n_lanes = certifier.next_batch(n_stretches)
        used = (1 << n_lanes) - 1


def certifier_for(shared: Checker, each: Floats) -> Certifier:
    """A certifier for one thread. `each` holds the levers of each sweep."""
    checker = with_own_memory(shared, is_hasty=True)
    n_blocks, n_joints = -(-len(each) // WIDTH), each.shape[1]
    padded = np.zeros((n_blocks, WIDTH, n_joints))
    padded.reshape(-1, n_joints)[: len(each)] = each
    levers, batch = new_rows(n_blocks * n_joints), new_rows(4)
    levers[:], batch[_EVEN_TIMES] = padded.mT.reshape(-1, WIDTH), (np.arange(WIDTH) + 0.5) / WIDTH
    stretches = np.zeros((MOST_STRETCHES, 2), np.float32)
    order = np.arange(len(checker.checks), dtype=np.uint32)
    return Certifier(checker, levers, new_rows(n_blocks), batch, stretches, order, order.copy())
