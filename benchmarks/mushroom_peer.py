"""MushroomRL's steps and seconds on a saved task, for each method. It runs in its own venv."""

import json
import sys
from functools import partial

import numpy as np
from mushroom_rl.algorithms import actor_critic, policy_search, value
from mushroom_rl.core import Core
from mushroom_rl.environments import FiniteMDP
from mushroom_rl.features import Features
from mushroom_rl.policy import EpsGreedy, ParametricPolicy
from mushroom_rl.utils.optimizers import SGDOptimizer
from mushroom_rl.utils.parameters import Parameter
from timing import best_seconds

STEPS, RNG = 5000, np.random.default_rng(0)
EACH_STEP = {"n_steps_per_fit": 1}


class Softmax(ParametricPolicy):
    """Its policy gradients come only with Gaussian policies, so this is a lean one for tables."""

    def __init__(self, shape):
        self.theta = np.zeros(shape)

    @property
    def weights_size(self):
        return self.theta.size

    def get_weights(self):
        return self.theta.ravel()

    def set_weights(self, weights):
        self.theta = weights.reshape(self.theta.shape)

    def chances(self, state):
        preferences = self.theta[state[0]]
        powers = np.exp(preferences - preferences.max())
        return powers / powers.sum()

    def draw_action(self, state):
        return np.array([self.chances(state).cumsum()[:-1].searchsorted(RNG.random())])

    def diff_log(self, state, action):
        gradient = np.zeros(self.theta.shape)
        gradient[state[0]] -= self.chances(state)
        gradient[state[0], action[0]] += 1
        return gradient.ravel()


def td(method, **settings):
    return lambda info: (method(info, EpsGreedy(0.1), Parameter(0.1), **settings), EACH_STEP)


def one_hot(info):
    rows = np.eye(info.size[0])
    return Features(n_outputs=len(rows), function=lambda state: rows[int(state[0])])


def linear(info):
    n_states, n_actions = info.size
    shapes = {"input_shape": (n_states,), "output_shape": (n_actions,), "n_actions": n_actions}
    return {"features": one_hot(info), "approximator_params": shapes}


def true_online_sarsa(info):
    return td(value.TrueOnlineSARSALambda, lambda_coeff=0.8, **linear(info))(info)


def lspi(info):
    """At its quickest: one fit, to all the steps."""
    return value.LSPI(info, EpsGreedy(1.0), **linear(info)), {"n_steps_per_fit": STEPS}


def stochastic_ac(info):
    agent = actor_critic.StochasticAC(info, Softmax(info.size), 1e-3, 0.1, 0.8, one_hot(info))
    return agent, EACH_STEP


def reinforce(info):
    agent = policy_search.REINFORCE(info, Softmax(info.size), SGDOptimizer(1e-3))
    return agent, {"n_episodes_per_fit": 4}


#: For each name, what makes the agent and says how often it fits.
METHODS = {
    "ExpectedSARSA": td(value.ExpectedSARSA),
    "SARSALambda": td(value.SARSALambda, lambda_coeff=0.8),
    "RLearning": td(value.RLearning, beta=0.001),
    "TrueOnlineSARSALambda": true_online_sarsa,
    "LSPI": lspi,
    "StochasticAC": stochastic_ac,
    "REINFORCE": reinforce,
}


def learn(method, task):
    mdp = FiniteMDP(task["moves"], task["rewards"], task["start"], 0.99, task["limit"])
    agent, fitting = METHODS[method](mdp.info)
    Core(agent, mdp).learn(n_steps=STEPS, quiet=True, **fitting)


if __name__ == "__main__":
    task = dict(np.load(sys.argv[1]))
    seconds = best_seconds(*(partial(learn, name, task) for name in METHODS), repeats=2)
    print(json.dumps({name: (STEPS, one) for name, one in zip(METHODS, seconds, strict=True)}))
