"""One arm problem, solved three ways: by search, by policy iteration and by Q-learning.

Run `python examples/arm_planning.py [folder]`. The pictures go to `runs/arm` by default.
"""

import sys
from pathlib import Path

import gymnasium as gym

import bellgym
from bellgym.agents import QLearning
from bellgym.plots.arm import overview, save_animation
from bellgym.wrappers import RewardDistanceReduction

SCENE = {
    "resolution": 36,
    "start_deg": [0, 0],
    "goal_deg": [123, -45],
    "arm": {"links": [1.0, 0.8], "radius": 0.02},
    "obstacles": [
        {"type": "circle", "center": [1.2, 0.6], "radius": 0.25},
        {"type": "polygon", "vertices": [[-0.3, -0.6], [0.3, -0.6], [0.3, -1.2], [-0.3, -1.2]]},
    ],
}


def main(folder: Path) -> None:
    env = gym.make("RobotArm-v0", scene=SCENE)

    shortest, taut = bellgym.plan(env), bellgym.plan(env, shorten=True)
    print(f"Shortest path: {shortest.length:.0f}° on the lattice, {taut.length:.0f}° pulled taut")

    solution = bellgym.solve(env, gamma=0.99, method="policy_iteration", theta=1e-4)
    print(f"Policy iteration: {len(solution.path()) - 1} steps, worth {solution.value:.2f}")

    agent = QLearning(RewardDistanceReduction(env), seed=0).learn(1_000_000)
    result = bellgym.evaluate(agent, env)
    print(f"Q-learning: worth {result.value:.2f}; optimal: {result.is_optimal}")

    folder.mkdir(parents=True, exist_ok=True)
    overview(env, taut).savefig(folder / "plan.png")
    save_animation(env, taut, folder / "plan.gif")
    print(f"Pictures are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "runs/arm"))
