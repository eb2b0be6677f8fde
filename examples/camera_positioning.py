"""Position a tool from camera images alone: python examples/camera_positioning.py [photograph]"""

import sys

import gymnasium as gym
import numpy as np
from sklearn.pipeline import make_pipeline

from bellgym.agents import Cascade
from bellgym.vision import (
    BSplineRegressor,
    NormalizeBrightness,
    OutputRelatedFeatures,
    collect_images,
)
from bellgym.wrappers import EstimatePosition

scene = sys.argv[1] if len(sys.argv) > 1 else "parts"
camera = gym.make(
    "VisualPositioning-v0",
    scene=scene,
    lighting=0.3,
    sensor_noise=0.01,
    rotation_deg=30,
    tolerance=0.02,
)

# Learn to see: from 4,096 pixels to two features, and from those to a position.
eyes = make_pipeline(NormalizeBrightness(), OutputRelatedFeatures(2), BSplineRegressor())
eyes.fit(*collect_images(camera, 5000, seed=0))
images, positions = collect_images(camera, 1000, seed=1)
error = np.sqrt(np.mean((eyes.predict(images) - positions) ** 2))
print(f"Held-out error: {error:.1%} of the workspace's width")

# Learn to move: the agent sees only the estimates, and is not told how its actuators are turned.
env = EstimatePosition(camera, eyes)
agent = Cascade(env, seed=0).learn(3000)

arrivals = 0
for episode in range(100):
    estimate, info = env.reset(seed=episode)
    terminated = truncated = False
    while not (terminated or truncated):
        estimate, _, terminated, truncated, info = env.step(agent.predict(estimate)[0])
    arrivals += info["is_success"]
print(f"The tool truly arrived in {arrivals} of 100 episodes")
