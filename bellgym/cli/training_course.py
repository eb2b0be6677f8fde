"""How long `bellgym train` learns: for the steps that it was given, or until the task is solved."""

import time
from typing import Any

from bellgym.agents import Agent, Predictor, RMax
from bellgym.agents.bases.td import TDAgent
from bellgym.core.jit import timing_compilation
from bellgym.core.progress import progress
from bellgym.experiments.measuring import Judge
from bellgym.experiments.task_returns import TrainingRecord
from bellgym.planning import evaluate
from bellgym.planning.evaluation.discounted import Evaluation
from bellgym.planning.solvers.look_alike import all_look_alike

_FIRST_CHECK = 10_000
_CHECKED_EPISODES = 20
_FIRST_NOTE, _MOST_NOTED = 32, 20_000  # steps; transitions of a model that is quick to evaluate
#: Chance can make two actions differ by less than any number of tries would show. So after this
#: many steps, a gap of this share of the optimal value will do.
_PATIENCE, _CLOSE_ENOUGH = 5_000_000, 1e-3


def exact_verdict(agent: Any, judge: Judge) -> Evaluation:
    """That of the greedy policy, or of the stochastic one where all states look alike."""
    assert judge.model
    return evaluate(agent, judge.model, judge.gamma, deterministic=not all_look_alike(judge.model))


def _budget(agent: Any, n_pairs: int, effort: int) -> int:
    if not isinstance(agent, Agent):
        return 50_000
    if isinstance(agent, TDAgent) and agent.features is None:
        return min(2 * agent.exploration_span, 2 * 10**9 if agent.fused else 10**6)
    if not agent.fused:
        return 10**6 if n_pairs else 200_000
    if isinstance(agent, RMax):
        return max(2 * 10**7 // effort, 200 * n_pairs)
    return 2 * 10**6


class Course:
    """Trains an agent. Without `steps`, it checks each time that the steps have doubled.

    Args:
        known_after: The value that was picked for R-max, if it may be raised.

    Attributes:
        seconds: The time spent on learning itself.
        outcome: Why it ended, if that was left to it.
        values: On a small task, the exact value of the agent's policy after various steps.
    """

    def __init__(
        self, record: TrainingRecord, judge: Judge, steps: int | None, known_after: int | None
    ) -> None:
        self._record, self._judge, self._agent = record, judge, record.agent
        self._n_pairs = int(judge.model.action_mask.sum()) if judge.model else 0
        # A step of R-max searches its pair's outcomes, so where those are many it gets fewer.
        self._effort = 1 + judge.model.most_outcomes // 50 if judge.model else 1
        self._budget = _budget(self._agent, self._n_pairs, self._effort) if steps is None else steps
        self._may_stop = (
            steps is None
            and isinstance(self._agent, Agent)
            and not isinstance(self._agent, Predictor)
        )
        self._known_after = known_after
        self.seconds = 0.0
        self.outcome: str | None = None
        self.values: dict[int, float] = {}
        is_small = judge.model and len(judge.model.table.rewards) <= _MOST_NOTED
        self._takes_notes = is_small and not isinstance(self._agent, Predictor)

    def run(self) -> None:
        agent = self._agent
        with progress("Learning", self._budget, transient=self._may_stop) as advance:
            if not isinstance(agent, Agent):
                self._timed(agent.learn, self._budget, lambda *_: advance(1) or True)
                return
            agent.prepare()
            until, piece = max(_FIRST_CHECK, 4 * self._n_pairs), 2**18 if agent.fused else 2**10
            while agent.num_timesteps < self._budget and not self.outcome:
                until = min(until, self._budget)
                self._ask_for_more_tries(until)
                while steps := min(piece, until - agent.num_timesteps):
                    advance(self._learn_and_take_note(steps))
                self.outcome, until = self._solved() if self._may_stop else None, 2 * until
        if self._may_stop and not self.outcome:
            self.outcome = "the budget is spent; --steps sets another"

    def _learn_and_take_note(self, most_steps: int) -> int:
        """Stops early to note the policy's value whenever the steps have grown by a half."""
        agent = self._agent
        due = max(_FIRST_NOTE, 3 * max(self.values, default=0) // 2)
        steps = min(most_steps, due - agent.num_timesteps) if self._takes_notes else most_steps
        self._timed(self._record.learn, steps)
        if self._takes_notes and agent.num_timesteps == due:
            self.values[due] = exact_verdict(agent, self._judge).value
        return int(steps)

    def _timed(self, learn: Any, *arguments: Any) -> None:
        began = time.perf_counter()
        compiling: list[float] = []
        try:
            with timing_compilation(compiling.append):
                learn(*arguments)
        finally:
            self.seconds += time.perf_counter() - began - sum(compiling)

    def _ask_for_more_tries(self, until: int) -> None:
        """R-max stops exploring once all is known, so share out the coming steps anew."""
        if self._known_after and isinstance(self._agent, RMax) and self._agent.num_timesteps:
            share = until // (3 * self._agent.counts.firsts.size())
            self._agent.known_after = max(self._known_after, share)

    def _solved(self) -> str | None:
        agent, judge = self._agent, self._judge
        if judge.model:
            verdict = exact_verdict(agent, judge)
            if verdict.is_optimal:
                return "the policy is optimal"
            is_close = verdict.gap <= _CLOSE_ENOUGH * abs(verdict.optimal_value)
            has_chance = not judge.model.is_deterministic
            is_late = has_chance and agent.num_timesteps * self._effort >= _PATIENCE
            if is_close and (is_late or all_look_alike(judge.model)):
                return f"the policy is within {_CLOSE_ENOUGH:.1%} of the optimal value"
            return None
        quick = Judge(judge.env, judge.gamma, _CHECKED_EPISODES)
        quick.adopt_statistics(agent.env)
        measured, spec = quick(agent), judge.env.spec
        target = spec.reward_threshold if spec else None
        if target is not None and measured.value >= target:
            return f"{_CHECKED_EPISODES} fresh episodes reached the env's threshold of {target:g}"
        if target is None and measured.success_rate == 1:
            return f"{_CHECKED_EPISODES} fresh episodes all succeeded"
        return None
