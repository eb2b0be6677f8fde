"""The classic learners, and the parts that they are made of."""

from bellgym.agents.agent import Agent
from bellgym.agents.cascade import Cascade
from bellgym.agents.double_q import DoubleQ
from bellgym.agents.dyna_q import DynaQ
from bellgym.agents.expected_sarsa import ExpectedSarsa
from bellgym.agents.exploration import Boltzmann, EpsilonGreedy, Greedy, IntervalEstimation
from bellgym.agents.features import BSplines, Fourier, Identity, RadialBasis, Tiles
from bellgym.agents.linear import LinearAgent, LinearQ, LinearSarsa
from bellgym.agents.q_learning import QLearning
from bellgym.agents.replay import Replay
from bellgym.agents.sarsa import Sarsa
from bellgym.agents.schedules import ExponentialSchedule, LinearSchedule
from bellgym.agents.step_sizes import Kesten, VisitDecay
from bellgym.agents.tabular import TabularAgent
from bellgym.core.errors import Diverged

__all__ = [
    "Agent",
    "BSplines",
    "Boltzmann",
    "Cascade",
    "Diverged",
    "DoubleQ",
    "DynaQ",
    "EpsilonGreedy",
    "ExpectedSarsa",
    "ExponentialSchedule",
    "Fourier",
    "Greedy",
    "Identity",
    "IntervalEstimation",
    "Kesten",
    "LinearAgent",
    "LinearQ",
    "LinearSarsa",
    "LinearSchedule",
    "QLearning",
    "RadialBasis",
    "Replay",
    "Sarsa",
    "TabularAgent",
    "Tiles",
    "VisitDecay",
]
