"""The solver on many kinds of model, and its methods beside each other."""

import resource
import time
from copy import copy
from dataclasses import replace

from classic_mdps import MODELS
from planning_speed import against_quantecon, grid, random_model
from timing import Table, best_seconds

from bellgym import solve
from bellgym.planning.solving import METHODS

PATIENCE = 2  # seconds, after which a method is given up
TOO_SLOW = f"> {1e3 * PATIENCE:,.0f}"


def classic_models():
    header = "model", "γ", "values, ms", "with the policy", "QuantEcon, ms", "ratio"
    models = ((name, make(), gammas) for name, (make, gammas) in MODELS.items())
    return Table(
        header, (classic(name, model, gamma) for name, model, gammas in models for gamma in gammas)
    )


def classic(name, model, gamma):
    jobs = (lambda: solve(copy(model), gamma), lambda: solve(copy(model), gamma).policy)
    values, policy = (1e3 * x for x in best_seconds(*jobs, repeats=2))
    peer = "", ""
    if gamma < 1:  # QuantEcon has no γ = 1.
        theirs = against_quantecon(name, model, gamma, 2, (5, 20, 100), 1).theirs
        peer = f"{theirs:,.0f}", f"{theirs / policy:.1f}×"
    return name, str(gamma), f"{values:,.0f}", f"{policy:,.0f}", *peer


def milliseconds(model, method):
    """The time of one solve."""

    def watch(_):
        if time.process_time() > began + PATIENCE:
            raise TimeoutError

    times, on_iterate = [], None if method == "auto" else watch
    while sum(times) < 0.1:
        began = time.process_time()
        try:
            solve(replace(model, memo={}), 0.999, method, on_iterate=on_iterate)
        except TimeoutError:
            return TOO_SLOW
        times.append(time.process_time() - began)
    return f"{1e3 * min(times):,.1f}"


def methods():
    return Table(["model, ms", *METHODS], method_times())


def method_times():
    kinds = {
        "maze": lambda side: grid(side + 1, 0, "maze"),
        "slippery maze": lambda side: grid(side + 1, 0.2, "maze"),
        "slippery open map": lambda side: grid(side, 0.2, "empty"),
        "random MDP": lambda side: random_model(side**2),
    }
    for name, make in kinds.items():
        for method in METHODS:
            solve(make(10), 0.9, method)
        for side in (10, 100):
            model = make(side)
            yield f"{name}, {side**2:,} states", *(milliseconds(model, one) for one in METHODS)
        # The textbook methods take many seconds at this size.
        others = ["not run"] * (len(METHODS) - 1)
        yield f"{name}, 1,000,000 states", milliseconds(make(1000), "auto"), *others


def largest_map():
    """The peak is that of the whole process, so this is a group by itself."""

    def line(job):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        return job, f"{time.process_time() - began:.1f}", f"{peak:.1f}"

    assert len(solve(grid(100, 0.2), 0.99).policy)  # compiles
    began = time.process_time()
    solution = solve(grid(2048, 0.2), 0.99)
    lines = [line("built and solved at γ = 0.99")]
    assert len(solution.policy) == 2048**2
    lines.append(line("with its policy"))
    return Table(["2048×2048 map with 20% walls and slip 0.2", "seconds", "GB"], lines)
