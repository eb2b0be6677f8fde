"""RRT-Connect (Kuffner and LaValle, 2000), with every edge certified.

One tree grows from the start and one from the goals. The smaller takes a step toward a random
configuration, and the other then walks toward the new node until they meet or it is blocked.
A node that lies against an obstacle ignores most far targets (Yershova et al., 2005).
"""

import math
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.jit import hot_loop, inlined, kernel
from bellgym.core.lanes import WIDTH, Singles, in_every_lane, lanes_below, load, new_rows, store
from bellgym.core.random import Random, uniform
from bellgym.robots.certify import Certifier, can_move

#: Nodes in each tree. When one is full, the search begins afresh.
CAPACITY = 2**14
_NO_PARENT = -1
#: In radians. The other tree walks toward a new node in longer strides.
_STEP, _STRIDE = 0.9, 2.0
#: Targets are drawn this far round the two ends at first, and further with every attempt.
_FIRST_MARGIN, _WIDENING = 1.4, 0.0005
#: Limits further apart than this stand for none, and a turn either way is then enough.
_WIDEST_LIMITS = 100.0
#: A node that has failed takes few targets beyond this share of the diagonal of all targets.
_DOMAIN, _FAR_TARGETS = 0.26, 0.02
#: After this many attempts, half of the steps are short, and begin at the outermost of so many
#: random nodes. They feel a way out of a tight place, which the nearest node may not lead out of.
_PATIENCE, _CANDIDATES = 20_000, 8


@inlined
def distance(a: Floats, b: Floats) -> float:
    squared = 0.0
    for j in range(len(a)):
        squared += (a[j] - b[j]) ** 2
    return math.sqrt(squared)


@inlined
def copy(source: Floats, target: Floats) -> None:
    for j in range(len(source)):
        target[j] = source[j]


@inlined
def interpolate(a: Floats, b: Floats, share: float, target: Floats) -> None:
    for j in range(len(a)):
        target[j] = a[j] + share * (b[j] - a[j])


@kernel
class Trees(NamedTuple):
    """Tree 0 has the nodes from 0 on, and tree 1 those from `CAPACITY` on."""

    nodes: Floats  # (nodes, joints)
    keys: Singles  # (nodes / lanes × joints, lanes) the same, to be scanned sixteen at a time
    parents: Ints  # (nodes,)
    failed: Bools  # (nodes,) whether a step from it was blocked
    sizes: Ints  # (2,)
    distances: Singles  # (1, lanes) working memory

    def add(self, tree: int, q: Floats, parent: int) -> int:
        node: int = tree * CAPACITY + self.sizes[tree]
        self.sizes[tree] += 1
        row, lane = node // WIDTH * len(q), node % WIDTH
        for j in range(len(q)):
            if lane == 0:
                store(self.keys, row + j, in_every_lane(1e15))
            self.nodes[node, j] = self.keys[row + j, lane] = q[j]
        self.parents[node], self.failed[node] = parent, False
        return node

    def nearest(self, tree: int, q: Floats) -> int:
        first = tree * (CAPACITY // WIDTH)
        best, least = tree * CAPACITY, np.float32(1e29)
        for block in range(first, first + (self.sizes[tree] + WIDTH - 1) // WIDTH):
            squared = in_every_lane(0.0)
            for j in range(len(q)):
                offset = load(self.keys, block * len(q) + j) - q[j]
                squared = squared + offset * offset
            if lanes_below(squared, least):
                store(self.distances, 0, squared)
                for lane in range(WIDTH):
                    is_nearer = self.distances[0, lane] < least
                    best = block * WIDTH + lane if is_nearer else best
                    least = self.distances[0, lane] if is_nearer else least
        return best

    def outlier(self, tree: int, rng: Random) -> int:
        """Of a few random nodes, the one that has got furthest from the tree's root."""
        best = root = tree * CAPACITY
        most = 0.0
        for _ in range(_CANDIDATES):
            node = root + int(uniform(rng) * self.sizes[tree])
            apart = distance(self.nodes[root], self.nodes[node])
            if apart > most:
                best, most = node, apart
        return best

    def plant(self, ends: Floats) -> None:
        self.sizes[0] = self.sizes[1] = 0
        for k in range(len(ends)):
            self.add(min(k, 1), ends[k], _NO_PARENT)

    def write_path(self, from_start: int, from_goal: int, path: Floats) -> int:
        """Write the path through two nodes that an edge joins. Returns its number of rows."""
        count, node = 0, from_start
        while node != _NO_PARENT:
            count, node = count + 1, self.parents[node]
        for row in range(count - 1, -1, -1):
            copy(self.nodes[from_start], path[row])
            from_start = self.parents[from_start]
        while from_goal != _NO_PARENT:
            copy(self.nodes[from_goal], path[count])
            count, from_goal = count + 1, self.parents[from_goal]
        return count


def new_trees(n_joints: int) -> Trees:
    count = 2 * CAPACITY
    nodes, keys = np.empty((count, n_joints)), new_rows(count // WIDTH * n_joints)
    parents, sizes = np.empty(count, np.int64), np.zeros(2, np.int64)
    return Trees(nodes, keys, parents, np.empty(count, bool), sizes, new_rows(1))


@inlined
def _draw_target(ends: Floats, limits: Floats, margin: float, rng: Random, q: Floats) -> float:
    """Write a random configuration to `q`. Returns the diagonal of the box that it came from."""
    squared = 0.0
    for j in range(len(q)):
        is_unlimited = limits[j, 1] - limits[j, 0] > _WIDEST_LIMITS
        reach = min(margin, math.tau) if is_unlimited else margin
        low = max(limits[j, 0], min(ends[0, j], ends[1, j]) - reach)
        high = min(limits[j, 1], max(ends[0, j], ends[1, j]) + reach)
        q[j] = low + uniform(rng) * (high - low)
        squared += (high - low) ** 2
    return math.sqrt(squared)


@hot_loop
def grow(
    certifier: Certifier,
    trees: Trees,
    ends: Floats,
    limits: Floats,
    rng: Random,
    attempts: tuple[int, int],
    path: Floats,
) -> int:
    """Make a run of attempts. Returns the number of rows written to `path`: 0 until the trees meet.

    `ends` holds the start, then the goals.
    """
    q, nodes = path[0], trees.nodes
    for attempt in range(attempts[0], attempts[1]):
        if max(trees.sizes[0], trees.sizes[1]) >= CAPACITY:
            trees.plant(ends)
        tree = int(trees.sizes[1] <= trees.sizes[0])
        diagonal = _draw_target(ends, limits, _FIRST_MARGIN + attempt * _WIDENING, rng, q)
        is_feeling = attempt > _PATIENCE and attempt % 2 == 1
        near = trees.outlier(tree, rng) if is_feeling else trees.nearest(tree, q)
        apart, step = distance(nodes[near], q), _STEP
        if is_feeling:
            step *= 0.01 ** uniform(rng)
        elif trees.failed[near] and apart > _DOMAIN * diagonal and uniform(rng) > _FAR_TARGETS:
            continue
        interpolate(nodes[near], q, step / max(apart, step), q)
        if not can_move(certifier, nodes[near], q):
            trees.failed[near] = True
            continue
        new = trees.add(tree, q, near)
        near = trees.nearest(1 - tree, q)
        while trees.sizes[1 - tree] < CAPACITY:
            apart = distance(nodes[near], nodes[new])
            interpolate(nodes[near], nodes[new], _STRIDE / max(apart, _STRIDE), q)
            if not can_move(certifier, nodes[near], q):
                break
            if apart <= _STRIDE:
                return trees.write_path(min(new, near), max(new, near), path)
            near = trees.add(1 - tree, q, near)
    return 0
