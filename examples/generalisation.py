"""Does PPO learn to solve mazes, or learn its mazes by heart? Needs the sb3 extra."""

import gymnasium as gym
import torch
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from stable_baselines3 import PPO

import bellgym
from bellgym.sb3 import make_vec_env

MAZES = {"layout": "maze", "shape": (5, 7), "wall_density": 0.3, "goal_reward": 1, "max_steps": 25}
SETTINGS = {"n_steps": 16, "batch_size": 512, "n_epochs": 4, "gae_lambda": 0.8, "ent_coef": 0.02}
NETWORK = {"activation_fn": torch.nn.ReLU}
torch.set_num_threads(1)


def pool(seeds):
    return gym.make("GridWorld-v0", layout_seed=seeds, goal="random", **MAZES)


def walls(seed):
    return gym.make("GridWorld-v0", layout_seed=seed, **MAZES).unwrapped.maze.tiles.tobytes()


def gap(model, env):
    return bellgym.evaluate(model, env, deterministic=False).gap


# Two seeds can give the same small maze, so hold out only mazes that are really new.
trained_on = set(map(walls, range(1000)))
held_out = pool([seed for seed in range(1000, 1100) if walls(seed) not in trained_on])

figure = Figure((9.5, 4), dpi=130, layout="constrained")
differences = {}
for n_mazes, ax in zip((10, 1000), figure.subplots(1, 2, sharey=True), strict=True):
    arguments = MAZES | {"layout_seed": range(n_mazes), "goal": "random"}
    envs = make_vec_env("GridWorld-v0", n_envs=128, seed=0, env_kwargs=arguments)
    model = PPO("MlpPolicy", envs, 5e-3, gamma=0.95, policy_kwargs=NETWORK, seed=0, **SETTINGS)
    sample, curve = pool(range(min(n_mazes, 100))), []  # The curve takes 100 mazes at most.
    for steps in (0, 10_000, 20_000, 30_000, 40_000, 50_000):
        model.learn(steps, reset_num_timesteps=False)
        curve.append((model.num_timesteps, gap(model, sample), gap(model, held_out)))

    steps, on_known, on_new = zip(*curve, strict=True)
    on_all = gap(model, envs)
    differences[n_mazes] = on_new[-1] - on_all
    print(f"Trained on {n_mazes:,} mazes: gap {on_all:.3f} there, {on_new[-1]:.3f} on new ones.")
    ax.plot(steps, on_known, "o-", label="its training mazes")
    ax.plot(steps, on_new, "o-", label="held-out mazes")
    ax.fill_between(steps, on_known, on_new, color="C1", alpha=0.15, linewidth=0)
    ax.set(title=f"PPO trained on {n_mazes:,} mazes", xlabel="steps")
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.spines[["top", "right"]].set_visible(False)

figure.axes[0].set(ylabel="exact gap to the optimum", ylim=(0, None))
figure.axes[1].legend(frameon=False)
figure.savefig("generalisation.png")
assert differences[10] > 0.08 > 0.03 > differences[1000]
