"""Set-ups to begin a lesson with."""

from bellgym.lab.form import Setup


def _learner(key: str, method: str, **settings: object) -> Setup:
    """A method with the book's ε-greedy exploration, and a constant step size."""
    usual = {"learning_rate": 0.5, "exploration": "EpsilonGreedy"}
    return {key: method} | {f"{key}.{name}": x for name, x in (usual | settings).items()}


_YARD = ["S...#....", ".##.#.##.", ".#.....#.", ".#.H##...", "...H...#.", ".#...#..G"]

EXAMPLES: dict[str, Setup] = {
    "Q-learning in a small maze": {
        "drawing": _YARD,
        "step_reward": -1,
        "goal_reward": 50,
        "hole_reward": -30,
        **_learner("agent", "q-learning"),
        "agent.exploration.epsilon": 0.3,
    },
    "The cliff: Q-learning against Sarsa": {
        "layout": "cliff",
        "gamma": 0.99,
        **_learner("agent", "q-learning", learning_rate=0.1),
        **_learner("rival", "sarsa", learning_rate=0.1),
    },
    "Planning pays: Dyna-Q against Q-learning": {
        "layout": "dyna-maze",
        **_learner("agent", "dyna-q", planning_steps=50),
        **_learner("rival", "q-learning"),
    },
    "A shortcut opens: Dyna-Q+ against Dyna-Q": {
        "layout": "shortcut-maze",
        **_learner("agent", "dyna-q-plus", learning_rate=1, planning_steps=50, bonus=0.001),
        **_learner("rival", "dyna-q", learning_rate=1, planning_steps=50),
    },
    "Traces in the wind: Sarsa(λ)": {
        "layout": "windy",
        "gamma": 0.99,
        **_learner("agent", "sarsa", learning_rate=0.2, trace_decay=0.9),
    },
    "Farming the distance bonus": {
        "drawing": _YARD,
        **_learner("agent", "q-learning", rdr=True),
        "agent.rdr.bonus": 50,
    },
    "Value iteration on a slippery floor": {
        "layout": "russell-norvig",
        "gamma": 1,
        "agent": "value_iteration",
    },
    "Value iteration against policy iteration": {
        "layout": "four-rooms",
        "agent": "value_iteration",
        "rival": "policy_iteration",
    },
    "Prioritized sweeping on a large map": {
        "layout": "random",
        "rows": 50,
        "columns": 50,
        "gamma": 0.99,
        "agent": "prioritized-sweeping",
    },
}
