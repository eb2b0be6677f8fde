"""Giving up early on a search that cannot end, with the name of what makes it grow."""

from collections import Counter, defaultdict
from contextlib import suppress

from bellgym.planning.exploring.chance import MOST_WAYS
from bellgym.planning.exploring.counters import Path
from bellgym.planning.exploring.interruptions import Refusal
from bellgym.planning.exploring.roles import home_of, name_of
from bellgym.planning.exploring.search import Outcomes, Search

_RUNS_PER_STATE = 100
_LONGEST_GROWTH = 2000
_MOST_BYTES = 2**31
_LATEST = 2**24


def last_step(search: Search, clock: Path) -> tuple[int, Outcomes] | None:
    """The step at which a clock in the state ends an episode that would go on, and its outcomes."""
    snapshots, first = search.runner.snapshots, search.runner.roles.clocks[clock]
    state = search.states[search.queue[0]]
    assert state.snapshot is not None

    def ending_at(step: int, action: int) -> Outcomes:
        snapshots.return_to(state.snapshot)  # type: ignore[arg-type]
        home_of(clock, snapshots)[clock[-1]] = first + step - 1
        outcomes = search.try_action(state._replace(snapshot=snapshots.take()), action)
        return outcomes if all(outcome.ending for outcome in outcomes) else {}

    with suppress(Exception):  # The env need not work at a time that it never reaches.
        legal = (a for a in range(search.runner.n_actions) if not state.mask or state.mask[a])
        action, early, late = next(a for a in legal if not ending_at(1, a)), 1, 2
        while not ending_at(late, action):
            if (early := late) > _LATEST:
                return None
            late *= 2
        while late - early > 1:
            middle = (early + late) // 2
            early, late = (early, middle) if ending_at(middle, action) else (middle, late)
        return late, ending_at(late, action)
    return None


class Bounds:
    """Watches a search grow."""

    def __init__(self, search: Search, max_states: int) -> None:
        self._search, self._max_states = search, max_states
        sandbox, self._clock = search.runner.sandbox, search.runner.roles.clock_in_state
        self._runs_before, self._first_weight = sandbox.chance.n_runs, self._weight(search.queue[0])
        self._horizon = sandbox.limit
        if self._clock and (found := last_step(search, self._clock)):
            self._horizon = min(found[0], self._horizon or found[0])
        self._widths = Counter[int]()
        self._most_runs = _RUNS_PER_STATE * max(max_states, 10_000)
        sandbox.chance.most_ways = min(MOST_WAYS, 10 * self._most_runs // len(search.queue))

    def _weight(self, number: int) -> int:
        parts = self._search.states[number].snapshot or ()
        return sum(part.contents.weight for part in parts if part.contents)

    def check(self, n_done: int) -> None:
        """Refuse as soon as it is plain that the search would outgrow `max_states`."""
        search, most = self._search, self._max_states
        n_found, depth = len(search.queue), search.states[search.queue[n_done - 1]].depth
        self._widths[depth] += 1
        if n_found > most:
            raise self._too_large(f"it has more than max_states={most:,} states")
        if n_done % 8:
            return
        if self._weight(search.queue[-1]) > 2 * self._first_weight + _LONGEST_GROWTH:
            raise self._too_large("its state grows and grows")
        if search.observation_bytes + 16 * search.runner.snapshots.weight > _MOST_BYTES:
            raise self._too_large("its states would fill several gigabytes")
        n_runs = search.runner.sandbox.chance.n_runs - self._runs_before
        if n_runs / n_done * n_found > self._most_runs:
            raise self._too_large(f"its steps can go in too many ways for max_states={most:,}")
        widths = [self._widths[depth - back] for back in (3, 2, 1)]
        if n_found > most / 50 and (name := self._endless_history(widths, depth)):
            raise self._too_large(f"it would have more than max_states={most:,} states", name)
        if self._clock and n_found > most / 20 and 0 < widths[0] <= widths[-1]:
            remaining = self._horizon - depth if self._horizon else most * (depth > 100)
            if n_found + widths[-1] * remaining > most:
                name = name_of(self._clock)
                raise self._too_large(f"it would have more than max_states={most:,} states", name)

    def _endless_history(self, widths: list[int], depth: int) -> str | None:
        """A list in the state that tells all paths apart, if there are far too many of those."""
        roles = self._search.runner.roles
        growth = min(widths[1] / widths[0], widths[2] / widths[1]) if all(widths) else 0
        for path, n_steps in roles.histories.items():
            is_state = path not in roles.tallies | roles.unread and path not in roles.held
            paths = widths[2] * growth ** (n_steps - depth) if growth > 1.5 else 0
            if is_state and paths > 100 * self._max_states:
                return name_of(path)
        return None

    def _too_large(self, reason: str, name: str | None = None) -> Refusal:
        search, values = self._search, defaultdict(set)
        places, queue = search.runner.snapshots.places, search.queue
        for number in queue[:: len(queue) // 2000 + 1]:
            for (_, place), part in zip(places, search.states[number].snapshot or (), strict=False):
                values[place].add(part.key)
        varied = sorted((x for x in values if len(values[x]) > 1), key=lambda x: -len(values[x]))
        names = list(dict.fromkeys([name, *varied] if name else varied))[:3]
        if not names:
            return Refusal(f"{reason}. Raise max_states, or bound whatever grows")
        return Refusal(
            f"{reason}. The attributes with the most values are {', '.join(names)}. If the task "
            f"does not need one, hold it still: Model.explore(env, ignore=[{names[0]!r}]). Or else "
            "pass fewer starts with seeds=, or raise max_states"
        )
