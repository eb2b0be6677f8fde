"""Position to a millionth of the workspace with miscalibrated actuators, and draw how."""

import gymnasium as gym
import numpy as np

from bellgym.agents import Cascade
from bellgym.plots import cascade_figure

env = gym.make("Positioning-v0", tolerance=1e-6, rotation_deg=70)
agent = Cascade(env, seed=0).learn(10_000)
print(f"{agent.n_stages} stages hold {agent.q.size} action values.")

error, _ = env.reset(seed=1)
terminated = truncated = False
while not (terminated or truncated):
    stage, _ = agent.locate(error)
    error, _, terminated, truncated, _ = env.step(agent.predict(error)[0])
    print(f"stage {stage + 1:2} leaves a distance of {np.linalg.norm(error):.1e}")
print("Arrived." if terminated else "Out of time.")

cascade_figure(agent, env, seed=1).savefig("cascade.png")
