"""One exploration from beginning to end: rehearse, search, build the model, and check it."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import cycle
from typing import Any

from bellgym.core.errors import UnknownLayer
from bellgym.core.progress import progress
from bellgym.planning.exploring.bounds import Bounds, last_step
from bellgym.planning.exploring.building import model_from
from bellgym.planning.exploring.chance import MOST_WAYS, TooManyWays
from bellgym.planning.exploring.counters import Matters
from bellgym.planning.exploring.draws import NeedsValue
from bellgym.planning.exploring.interruptions import Refusal, Restart, hidden_state
from bellgym.planning.exploring.rehearsal import Rehearsal
from bellgym.planning.exploring.roles import Read, UnknownName, name_of
from bellgym.planning.exploring.runner import Runner
from bellgym.planning.exploring.search import Search
from bellgym.planning.exploring.stand_ins import LAZY_FLOAT
from bellgym.planning.model import Model
from bellgym.planning.problems import ToExplore
from bellgym.planning.sources.playing import Player

_QUIET_SECONDS = 2  # A search that takes longer shows a progress bar.
_MOST_WAYS_IN_TRIAL = 300
_SECOND_LOOK = 4000  # At this many states, look again for counters that seldom change.
_FEWEST_STEPS, _MOST_STEPS = 1500, 10_000  # of the real episodes that check a model


class Exploration:
    """Searches again with fewer guesses, until none fails.

    Args:
        problem: With `seeds` and `ignore` as lists.
        is_automatic: Whether nobody asked for it by name, so that it should give up sooner.
    """

    def __init__(self, runner: Runner, problem: ToExplore, is_automatic: bool) -> None:
        self._runner, self._sandbox = runner, runner.sandbox
        self._problem, self._is_automatic = problem, is_automatic
        self._rehearsal: Rehearsal | None = None

    def model(self) -> Model:
        """The model, or else a `Refusal`."""
        runner = self._runner
        while True:
            try:
                return self._attempt()
            except Restart:
                pass
            except Read as read:
                runner.roles.unread.discard(read.path)
            except Matters as use:
                runner.roles.drop(use.path)
            except NeedsValue as need:
                if need.namespace is None or "float" in need.namespace:
                    raise
                self._sandbox.replace(need.namespace, "float", LAZY_FLOAT)
            except UnknownName:
                raise
            except Exception as error:
                if logs := runner.roles.tallies & runner.roles.logs.keys():
                    runner.roles.drop(min(logs))
                elif runner.roles.unread:  # It may have missed one, as through vars(self).
                    runner.roles.unread.clear()
                elif runner.roles.tallies:
                    runner.roles.drop(min(runner.roles.tallies))
                else:
                    raise Refusal(f"it raised {error!r} when it was played") from error

    def _attempt(self) -> Model:
        runner, problem = self._runner, self._problem
        if self._rehearsal is None:
            if problem.seeds is None:
                self._enumerating_reset(self._try_reset)
            self._rehearsal = Rehearsal(runner, problem.seeds, problem.ignore)
            if self._is_automatic:
                self._rehearsal.require_repeating_observations()
        rehearsal, runner.time = self._rehearsal, 0
        self._sandbox.chance.most_ways = MOST_WAYS
        runner.adopt(rehearsal.roles)
        self._try_near_one_start()
        rehearsal.require_fresh_starts(rehearsal.endings)

        search = Search(runner, problem.is_success)
        self._enumerating_reset(lambda: search.find_starts(problem.seeds))
        with ExitStack() as bars:
            search.run(self._watcher(search, rehearsal, bars))
        search.require_no_outer_state()
        knows_illegal = search.try_illegal_actions()
        limits = [self._sandbox.limit, search.clock_limit, *self._held_limits(search)]
        endings = list(search.last_snapshots.values())
        rehearsal.require_fresh_starts(endings[:: len(endings) // 30 + 1])
        runner.snapshots.check_constants(self._sandbox.base)
        if self._sandbox.has_escaped():
            raise hidden_state("a real generator has drawn a number in spite of its stand-in")

        model, n_alike = model_from(search)
        model = replace(model, max_steps=min(filter(None, limits), default=None))
        self._check(model, search)
        return replace(model, notes=tuple(self._notes(search, n_alike, knows_illegal)))

    def _try_near_one_start(self) -> None:
        """Most wrong guesses fail there, before the work of finding all the starts."""
        trial, seeds = Search(self._runner, self._problem.is_success), self._problem.seeds
        self._sandbox.chance.most_ways = _MOST_WAYS_IN_TRIAL
        with suppress(TooManyWays):
            trial.find_starts([seeds[0] if seeds else 0])
            trial.run(lambda n_done: trial.queue.clear() if n_done == 10 else None)
        self._runner.time, self._sandbox.chance.most_ways = 0, MOST_WAYS

    def _try_reset(self) -> None:
        self._sandbox.generators.draw_by_script()
        self._sandbox.chance.once(lambda: bool(self._runner.reset(tuple(self._sandbox.base))))

    def _enumerating_reset(self, find: Callable[[], None]) -> None:
        try:
            find()
        except Refusal as refusal:
            if self._problem.seeds is None:
                way_out = "Or sample the starts: Model.explore(env, seeds=range(100))"
                refusal.args = (f"in its reset(), {refusal}. {way_out}",)
            raise

    def _watcher(self, search: Search, rehearsal: Rehearsal, bars: ExitStack) -> Any:
        bounds, snapshots = Bounds(search, self._problem.max_states), self._runner.snapshots
        between_checks = snapshots.constant_weight // 100 + 1
        shown_from, advance = time.monotonic() + _QUIET_SECONDS, list[Callable[[int], None]]()

        def watch(n_done: int) -> None:
            if n_done % between_checks == 0:
                snapshots.check_constants(self._sandbox.base)
            if n_done == _SECOND_LOOK:
                states = (search.states[number] for number in search.queue[::200])
                rehearsal.learn_from(state.snapshot for state in states if state.snapshot)
            bounds.check(n_done)
            if advance:
                advance[0](1)
            elif time.monotonic() > shown_from:
                self._sandbox.generators.draw_really(0)  # Importing the bar draws a number.
                advance.append(bars.enter_context(progress("Exploring states", None)))
                advance[0](n_done)
                self._sandbox.generators.draw_by_script()

        return watch

    def _held_limits(self, search: Search) -> list[int]:
        """The time limits of the step counters that are held still."""
        roles = self._runner.roles
        found = filter(None, (last_step(search, x) for x in roles.held if x in roles.clocks))
        return [step for step, outcomes in found if any(x.is_cut_off for x in outcomes)]

    def _check(self, model: Model, search: Search) -> None:
        """Play real episodes, one after another, with real generators and every attribute."""
        self._runner.snapshots.return_to(tuple(self._sandbox.base))
        player = Player(_RealEpisodes(self._runner, self._problem.seeds, search), model)
        player.knows_rewards, player.may_end_late = not search.has_noisy_rewards, False
        try:
            player.play(min(max(len(search.outcomes) // 8, _FEWEST_STEPS), _MOST_STEPS))
        except UnknownLayer as error:
            self._runner.snapshots.check_constants(self._sandbox.base)
            raise hidden_state(f"real episodes contradict what was found: {error}") from None

    def _notes(self, search: Search, n_alike: int, knows_illegal: bool) -> list[str]:
        seeds, held = self._problem.seeds or [], sorted(set(map(name_of, self._runner.roles.held)))
        remarks = {
            f"The starts were sampled, with {len(seeds):,} of the env's seeds.": seeds,
            f"{n_alike:,} states look alike, so the optimum is that of an agent who sees the "
            "state.": n_alike,
            f"Held still: {', '.join(held)}.": held,
            "Truncation depends on the state, so it counts as an ending.": any(
                outcome.is_cut_off for some in search.outcomes.values() for outcome in some
            ),
            "Noisy rewards are replaced by their means.": search.has_noisy_rewards,
            "Some masked actions are not modelled: they stay in place, and pay the worst "
            "reward.": not knows_illegal,
        }
        return [remark for remark, applies in remarks.items() if applies]


class _RealEpisodes:
    """The borrowed env as a `Player` needs it: it terminates wherever the model has an ending."""

    def __init__(self, runner: Runner, seeds: Sequence[int] | None, search: Search) -> None:
        self._runner, self._seeds, self._n_resets = runner, cycle(seeds or [None]), 0
        self._cut_off = runner.sandbox.limit if runner.roles.clock_in_state else None
        # A clock's own truncation is no ending, so the episode is left just before it.
        self._left_at = max(search.clock_limit - 1, 1) if search.clock_limit else None
        self._steps = 0

    def reset(self) -> tuple[Any, ...]:
        generators, self._steps = self._runner.sandbox.generators, 0
        self._n_resets += 1
        if (seed := next(self._seeds)) is not None or self._n_resets == 1:
            generators.draw_really(seed or 0)
        reply = self._runner.plain_reset(seed)
        if seed is not None:
            generators.draw_really(2**31 + self._n_resets)
        return reply.observation, reply.info

    def step(self, action: int) -> tuple[Any, ...]:
        reply, self._steps = self._runner.plain_step(action), self._steps + 1
        ends = reply.terminated or reply.truncated or self._steps == self._cut_off
        return reply.observation, reply.reward, ends, self._steps == self._left_at
