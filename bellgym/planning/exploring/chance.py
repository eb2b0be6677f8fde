"""Running code once for each way that its random draws can fall."""

import math
import sys
from collections.abc import Callable, Hashable
from itertools import starmap
from random import Random
from typing import Any, NamedTuple

from bellgym.planning.exploring.interruptions import Interruption, Refusal, hidden_state

MOST_WAYS = 500_000  # for one reset or step
_MOST_DRAWS = 400
_NEGLIGIBLE = 1e-18  # A loop that has become this unlikely to go on is followed no further.
_LONG_LOOP = 1e-13  # A rejection loop must still be the same when it has become this unlikely.
_LONGEST_ROUND = 6  # how often one round of such a loop may ask the same question
_WITNESSES = 2
_MOST_COUNTED = 30

Chances = tuple[float, ...]


class _Question(NamedTuple):
    site: tuple[Any, ...]  # the whole call stack
    chances: Chances


class _Run(NamedTuple):
    """One execution. If it was cut short, its last question has no answer."""

    questions: list[_Question]
    answers: tuple[int, ...]
    result: Hashable
    back_to: int | None = None  # the earlier question at which a rejection loop begins again


class _Cut(Interruption):
    """A question has come up again, so the code may be in a loop."""


class TooManyWays(Refusal):
    """One reset or step has more outcomes than can be listed."""

    def __init__(self, most: int = MOST_WAYS) -> None:
        super().__init__(f"its random draws can fall in more than {most:,} ways")


class Chance:
    """Answers a piece of code's draws, and finds the probability of each of its results.

    A loop that draws until it succeeds has no finite tree of answers. But a failed round leaves no
    trace, so it is dropped, and the other branches share its probability. `_is_loop` tests that.

    Attributes:
        n_runs: How often any code has been run.
        most_ways: How often `ways` may run one piece of code.
    """

    def __init__(self) -> None:
        self.n_runs, self.most_ways, self._luck = 0, MOST_WAYS, Random(0)
        self._questions: list[_Question] = []
        self._answers: list[int] = []
        self._are_loops: dict[tuple[Any, ...], bool] = {}

    def choose(self, chances: Chances) -> int:
        """One of several options, which have these probabilities."""
        if len(chances) == 1:
            return 0
        frame: Any = sys._getframe(1)
        site: list[Any] = []
        while frame.f_code is not _RUN_CODE:
            site += id(frame.f_code), frame.f_lineno
            frame = frame.f_back
        question, depth = _Question(tuple(site), chances), len(self._questions)
        self._questions.append(question)
        if depth >= len(self._answers):
            possible = (i for i, chance in enumerate(chances) if chance)
            if self._is_wandering and depth < _MOST_DRAWS:
                self._answers.append(self._luck.choice(list(possible)))
            elif self._questions.index(question) < depth:
                raise _Cut
            else:
                self._answers.append(next(possible))
        return min(self._answers[depth], len(chances) - 1)

    def _run(self, answers: tuple[int, ...], is_wandering: bool = False) -> _Run:
        """Give these answers, then to each question the first possible one, or a random one."""
        self._questions, self._answers, self._is_wandering = [], list(answers), is_wandering
        self.n_runs += 1
        try:
            result = self._code()
        except _Cut:
            result = None
        return _Run(self._questions, tuple(self._answers), result)

    def once(self, code: Callable[[], Hashable]) -> None:
        """Run the code in one way only, to see whether it can be followed at all."""
        self._code = code
        self._run(())

    def ways(self, code: Callable[[], Hashable]) -> dict[Any, float]:
        """Each result of the code, with its probability. The code must begin afresh each time."""
        self._code, self._began, self._done = code, self.n_runs, 0.0
        self._not_loops: set[tuple[int, ...]] = set()
        if not (first := self._run(())).questions:
            return {first.result: 1.0}
        parts: dict[Any, list[float]] = {}
        for probability, run in self._below(first, 0, 1.0, 1.0):
            parts.setdefault(run.result, []).append(probability)
        return {result: math.fsum(some) for result, some in parts.items()}

    def _below(self, run: _Run, depth: int, reach: float, share: float) -> list[tuple[float, _Run]]:
        """The runs that begin with the same `depth` answers, with their probabilities from there.

        Args:
            reach: The probability of those answers.
            share: Roughly how much of the whole tree lies below them.
        """
        if depth == len(run.answers):
            if depth == len(run.questions) or (run := self._with_loop(run)).back_to is not None:
                self._count(share)
                return [(1.0, run)]
            if reach < _NEGLIGIBLE:
                return []
            if depth >= _MOST_DRAWS:
                raise Refusal(f"it may draw more than {_MOST_DRAWS} random numbers in one call")
        found: list[tuple[float, _Run]] = []
        options = [pair for pair in enumerate(run.questions[depth].chances) if pair[1]]
        for option, chance in options:
            is_known = run.answers[depth : depth + 1] == (option,)
            other = run if is_known else self._run((*run.answers[:depth], option))
            if other.questions[: depth + 1] != run.questions[: depth + 1]:
                raise hidden_state("it drew other numbers when the same call was repeated")
            below = self._below(other, depth + 1, reach * chance, share / len(options))
            found += [(chance * probability, leaf) for probability, leaf in below]
        if not (rounds := [leaf for _, leaf in found if leaf.back_to == depth]):
            return found
        exits = [pair for pair in found if pair[1].back_to != depth]
        success = math.fsum(probability for probability, _ in exits)
        if exits and self._is_loop(rounds, [leaf for _, leaf in exits], success):
            return [(probability / success, leaf) for probability, leaf in exits]
        self._not_loops.update(leaf.answers for leaf in rounds)
        return self._below(run, depth, reach, share)

    def _count(self, share: float) -> None:
        """Refuse a huge tree as soon as its first branches show its size."""
        self._done, n_runs = self._done + share, self.n_runs - self._began
        if n_runs > self.most_ways or (n_runs > 3000 and n_runs > 10 * MOST_WAYS * self._done):
            raise TooManyWays(self.most_ways)

    def _with_loop(self, cut: _Run) -> _Run:
        """Mark a run whose latest answers seem to change nothing about what follows."""
        if cut.answers in self._not_loops:
            return cut
        self._luck.seed(hash(cut.answers))
        *earlier, latest = cut.questions
        starts = [k for k, question in enumerate(earlier) if question == latest]
        for start in reversed(starts[-_LONGEST_ROUND:]):
            looping = cut._replace(back_to=start)
            witnesses = (self._run(cut.answers[:start], is_wandering=True) for _ in range(2))
            if all(self._leaves_no_trace(looping, 3, witness) for witness in witnesses):
                return looping
        return cut

    def _is_loop(self, rounds: list[_Run], exits: list[_Run], success: float) -> bool:
        """Whether the failed rounds change nothing about what follows, however many there are."""
        site = rounds[0].questions[-1].site
        is_trusted = self._are_loops.get(site, False)
        n_witnesses = min(len(exits), _WITNESSES if is_trusted else _LONGEST_ROUND)
        spread = [k * len(exits) // n_witnesses for k in range(n_witnesses)]
        trials = [(x, 1, exits[(i + k) % len(exits)]) for i, x in enumerate(rounds) for k in spread]
        most = math.ceil(math.log(_LONG_LOOP) / math.log1p(-min(max(success, 1e-4), 0.99)))
        trials.append((rounds[0], most, exits[0]))
        if not is_trusted:  # The code may count the rounds, and act on one count alone.
            counts = range(2, min(most, _MOST_COUNTED))
            trials += [(rounds[0], count, exits[k]) for count in counts for k in spread]
        is_loop = all(starmap(self._leaves_no_trace, trials))
        self._are_loops[site] = is_loop and self._are_loops.get(site, True)
        return is_loop

    def _leaves_no_trace(self, failed: _Run, n_rounds: int, then: _Run) -> bool:
        """Whether `then` runs in the same way with so many failed rounds put in."""
        k = failed.back_to
        run = self._run(then.answers[:k] + failed.answers[k:] * n_rounds + then.answers[k:])
        expected = then.questions[:k] + failed.questions[k:-1] * n_rounds + then.questions[k:]
        return run.questions == expected and run.result == then.result


_RUN_CODE = Chance._run.__code__
