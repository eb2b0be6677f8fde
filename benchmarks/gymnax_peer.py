"""Q-learning for 256 seeds in one JAX scan on gymnax's FourRooms. It runs in its own venv."""

import json

import gymnax
import jax
import jax.numpy as jnp
from timing import best_seconds

SEEDS, STEPS = 256, 4000
env, params = gymnax.make("FourRooms-misc")


def cell(observation):
    return (observation[0] * 13 + observation[1]).astype(int)


def step(carry, key):
    q, state, here = carry
    explore_key, tie_key, env_key = jax.random.split(key, 3)
    best = (q[here] == q[here].max()) | (jax.random.uniform(explore_key) < 0.1)
    action = jnp.argmax(best * (1 + jax.random.uniform(tie_key, (4,))))
    observation, state, reward, done, *_ = env.step(env_key, state, action, params)
    there = cell(observation)
    error = reward + 0.99 * (1 - done) * q[there].max() - q[here, action]
    return (q.at[here, action].add(0.5 * error), state, there), None


def train(key):
    observation, state = env.reset(key, params)
    carry = jnp.zeros((169, 4)), state, cell(observation)
    return jax.lax.scan(step, carry, jax.random.split(key, STEPS))[0][0]


if __name__ == "__main__":
    train_all, keys = jax.jit(jax.vmap(train)), jax.random.split(jax.random.key(0), SEEDS)
    (seconds,) = best_seconds(lambda: train_all(keys).block_until_ready(), repeats=3)
    print(json.dumps({"rate": SEEDS * STEPS / seconds}))
