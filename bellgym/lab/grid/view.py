"""The Grid view."""

from typing import Annotated, Any

import msgspec

from bellgym.envs.grid.layout import Cell
from bellgym.lab.form import Form, Setup
from bellgym.lab.grid import maps
from bellgym.lab.grid.contestant import Contestant
from bellgym.lab.grid.examples import EXAMPLES
from bellgym.lab.grid.learner import Learner
from bellgym.lab.grid.methods import LEARNERS, TITLES, ask_recipe
from bellgym.lab.grid.planner import Planner
from bellgym.lab.grid.problem import Problem
from bellgym.lab.pacing import Pace, Steps
from bellgym.lab.script import Script
from bellgym.lab.signatures import explain_defaults
from bellgym.lab.view import View, action

_OF_THE_MAP = ("drawing", "slip", *maps.REWARDS)
_OF_A_MAZE = ("layout_seed", "wall_density")


def _learners(contestants: dict[str, Contestant]) -> dict[str, Learner]:
    return {key: one for key, one in contestants.items() if isinstance(one, Learner)}


class GridView(View):
    """One or two contestants on a map, beside its optimum.

    Attributes:
        problem: The map as it is now.
        contestants: By the names that they have in the set-up and in the script.
    """

    name = "grid"
    examples = EXAMPLES
    problem: Problem

    def __init__(self) -> None:
        super().__init__()
        self.contestants: dict[str, Contestant] = {}
        self._preset, self._inspected = "", 0

    def build(self, form: Form, *, afresh: bool) -> None:
        options, preset = maps.ask_world(form), form.setup.get("layout", "empty")
        afresh = afresh or preset != self._preset or self._is_another_maze(options)
        form.section = "World"
        gamma = form.number("gamma", "Discount γ", 0.95, low=0, high=1)
        seed = form.number("seed", "Seed", 0, help="The same seed gives the same run.")
        is_same = not afresh and (options, gamma) == (self.problem.options, self.problem.gamma)
        problem = self.problem if is_same else Problem(options, gamma)
        for name in ("slip", *maps.REWARDS):
            form.explain_blank(name, getattr(problem.maze.rules, name))
        fresh = self._ask_contestants(form, problem, seed)

        self.problem, self._preset = problem, preset
        self._pace = Pace()  # A step may now take far longer.
        self.contestants = fresh if afresh else self._carried_on(fresh)
        if afresh or self._inspected >= problem.model.n_states:
            self._inspected = problem.model.likeliest_start
        self._follow_maze()

    def _is_another_maze(self, options: dict[str, Any]) -> bool:
        old = self.problem.options
        return "layout_seed" in options and any(options.get(x) != old.get(x) for x in _OF_A_MAZE)

    def _ask_contestants(self, form: Form, problem: Problem, seed: int) -> dict[str, Contestant]:
        contestants: dict[str, Contestant] = {}
        for key, section, default in (("agent", "Learner", "q-learning"), ("rival", "Rival", None)):
            form.section = section
            options: dict[Any, str] = {} if default else {None: "None"}
            method = form.choice(key, "Method", options | TITLES, default)
            if method in LEARNERS:
                recipe = ask_recipe(form, key, method, problem.gamma, seed)
                contestants[key] = learner = Learner(problem, recipe, TITLES[method])
                explain_defaults(form, f"{key}.", learner.agent.settings)
            elif method:
                contestants[key] = Planner(problem, problem.options, method, TITLES[method])
        return contestants

    def _carried_on(self, fresh: dict[str, Contestant]) -> dict[str, Contestant]:
        """Learners keep what they have learned if all can. Otherwise the race begins again."""
        old, new = _learners(self.contestants), _learners(fresh)
        if not all(key in old and old[key].can_become(one) for key, one in new.items()):
            return fresh
        return fresh | {key: old[key].turn_into(one) for key, one in new.items()}

    def _follow_maze(self) -> None:
        """Two of the presets change by themselves, after a number of steps."""
        learner = next(iter(_learners(self.contestants).values()), None)
        old = self.problem
        if learner and old.has_changed(learner.env):
            self.problem, self.has_new_scene = Problem(old.options, old.gamma, learner.env), True
            options = maps.redrawn(old.options, self._preset, self.problem.rows)
            for key, one in self.contestants.items():
                if isinstance(one, Planner):
                    self.contestants[key] = Planner(self.problem, options, one.method, one.title)
                elif isinstance(one, Learner):
                    one.follow(self.problem)

    def setup_with(self, key: str, value: Any) -> Setup:
        """Another map comes with its own rules."""
        if key != "layout":
            return super().setup_with(key, value)
        return {name: x for name, x in self.setup.items() if name not in _OF_THE_MAP} | {key: value}

    @action
    def paint(self, cells: list[Cell], brush: maps.Brush) -> None:
        """Draw on the map. Learners go on, with a new episode."""
        if (rows := maps.painted(self.problem.rows, cells, brush)) != self.problem.rows:
            self.apply(self.setup | {"drawing": rows})

    @action
    def load_map(self, name: Annotated[str, msgspec.Meta(max_length=255)], content: bytes) -> None:
        """Take the map from a file that the browser has read."""
        rows = maps.read_upload(name, content)
        self.apply(self.setup_with("layout", None) | {"drawing": rows}, afresh=True)

    @action
    def inspect(self, state: int) -> None:
        """Show the action values of this state."""
        if state in range(self.problem.model.n_states):  # The map may have shrunk meanwhile.
            self._inspected = state

    @action
    def advance(self, steps: Steps) -> None:
        """Take so many steps, or as many as fit in a moment. A single one is explained."""
        self._pace.run(steps, lambda most: self._take(most, explain=steps == 1))

    def _take(self, most: int, explain: bool) -> int:
        active = [one for one in self.contestants.values() if not one.is_finished]
        if not active:
            return 0
        steps = min(most, *(one.next_point - one.steps for one in active))
        for one in active:
            one.advance(steps, explain)
        self._follow_maze()
        for one in active:
            one.note_gap()
        return steps

    def scene(self) -> dict[str, Any]:
        sides = [one.introduction() for one in self.contestants.values()]
        return self.problem.picture | {"contestants": sides}

    def frame(self) -> dict[str, Any]:
        state, everyone = self._inspected, self.contestants.values()
        return {
            "contestants": [one.picture(state) for one in everyone],
            "inspected": state,
            "optimal_scores": self.problem.optimal_q[state],
            "is_finished": all(one.is_finished for one in everyone),
        }

    def python(self) -> str:
        script = Script()
        for name, one in self.contestants.items():
            script.extend(one.script(name))
            script.lines.append(f'print("{one.title} has a gap of", {name}_gap)')
        return str(script)
