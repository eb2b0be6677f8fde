"""The classic learners, and the parts that they are made of."""

from bellgym.agents.agent import Agent
from bellgym.agents.bases.discrete import DiscreteAgent
from bellgym.agents.bases.linear import LinearAgent
from bellgym.agents.bases.predictor import Predictor
from bellgym.agents.bases.tabular import TabularAgent
from bellgym.agents.methods.control.differential_sarsa import DifferentialSarsa
from bellgym.agents.methods.control.double_q import DoubleQ
from bellgym.agents.methods.control.expected_sarsa import ExpectedSarsa, LinearExpectedSarsa
from bellgym.agents.methods.control.lspi import LSPI
from bellgym.agents.methods.control.monte_carlo import MonteCarlo
from bellgym.agents.methods.control.q_learning import LinearQ, QLearning
from bellgym.agents.methods.control.sarsa import LinearSarsa, Sarsa
from bellgym.agents.methods.exploration.gradient_bandit import GradientBandit
from bellgym.agents.methods.exploration.psrl import PSRL
from bellgym.agents.methods.exploration.r_max import RMax
from bellgym.agents.methods.exploration.ucbvi import UCBVI
from bellgym.agents.methods.planning.dyna_q import DynaQ
from bellgym.agents.methods.planning.dyna_q_plus import DynaQPlus
from bellgym.agents.methods.planning.prioritized_sweeping import PrioritizedSweeping
from bellgym.agents.methods.policy_gradient.actor_critic import ActorCritic
from bellgym.agents.methods.policy_gradient.reinforce import Reinforce
from bellgym.agents.methods.positioning.cascade import Cascade
from bellgym.agents.methods.prediction.gradient_td import GradientTD
from bellgym.agents.methods.prediction.lstd import LSTD
from bellgym.agents.methods.prediction.monte_carlo_prediction import MonteCarloPrediction
from bellgym.agents.methods.prediction.td_prediction import TDPrediction
from bellgym.agents.parts.exploration import (
    UCB,
    Boltzmann,
    EpsilonGreedy,
    Exploration,
    Greedy,
    IntervalEstimation,
)
from bellgym.agents.parts.replay import Replay
from bellgym.agents.parts.schedules import ExponentialSchedule, LinearSchedule
from bellgym.agents.parts.step_sizes import Kesten, Normalized, VisitDecay
from bellgym.agents.values.features import (
    BSplines,
    Fourier,
    Identity,
    OneHot,
    RadialBasis,
    Tiles,
    TilesAndBins,
)
from bellgym.core.errors import Diverged

__all__ = [
    "LSPI",
    "LSTD",
    "PSRL",
    "UCB",
    "UCBVI",
    "ActorCritic",
    "Agent",
    "BSplines",
    "Boltzmann",
    "Cascade",
    "DifferentialSarsa",
    "DiscreteAgent",
    "Diverged",
    "DoubleQ",
    "DynaQ",
    "DynaQPlus",
    "EpsilonGreedy",
    "ExpectedSarsa",
    "Exploration",
    "ExponentialSchedule",
    "Fourier",
    "GradientBandit",
    "GradientTD",
    "Greedy",
    "Identity",
    "IntervalEstimation",
    "Kesten",
    "LinearAgent",
    "LinearExpectedSarsa",
    "LinearQ",
    "LinearSarsa",
    "LinearSchedule",
    "MonteCarlo",
    "MonteCarloPrediction",
    "Normalized",
    "OneHot",
    "Predictor",
    "PrioritizedSweeping",
    "QLearning",
    "RMax",
    "RadialBasis",
    "Reinforce",
    "Replay",
    "Sarsa",
    "TDPrediction",
    "TabularAgent",
    "Tiles",
    "TilesAndBins",
    "VisitDecay",
]
