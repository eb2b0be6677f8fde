"""The classic learners, and the parts that they are made of."""

from bellgym.agents.agent import Agent
from bellgym.agents.methods.cascade import Cascade
from bellgym.agents.methods.double_q import DoubleQ
from bellgym.agents.methods.dyna_q import DynaQ
from bellgym.agents.methods.expected_sarsa import ExpectedSarsa
from bellgym.agents.methods.q_learning import QLearning
from bellgym.agents.methods.sarsa import Sarsa
from bellgym.agents.parts.exploration import Boltzmann, EpsilonGreedy, Greedy, IntervalEstimation
from bellgym.agents.parts.replay import Replay
from bellgym.agents.parts.schedules import ExponentialSchedule, LinearSchedule
from bellgym.agents.parts.step_sizes import Kesten, VisitDecay
from bellgym.agents.values.features import BSplines, Fourier, Identity, RadialBasis, Tiles
from bellgym.agents.values.linear import LinearAgent, LinearQ, LinearSarsa
from bellgym.agents.values.tabular import TabularAgent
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
