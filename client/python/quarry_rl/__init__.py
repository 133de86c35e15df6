"""Gymnasium environments and small, readable learners on a Quarry server."""

from quarry_rl.agent import Agent
from quarry_rl.client import Client, connect
from quarry_rl.env import Env
from quarry_rl.errors import (
    AccessError,
    InterruptedEpisodeError,
    InvalidArgumentError,
    NotFoundError,
    QuarryError,
    UnavailableError,
)
from quarry_rl.plots import Plot, Plots
from quarry_rl.scores import Score
from quarry_rl.session import Session
from quarry_rl.studies import Comparison
from quarry_rl.transitions import Transitions
from quarry_rl.vector_env import VectorEnv

__all__ = [
    "AccessError",
    "Agent",
    "Client",
    "Comparison",
    "Env",
    "InterruptedEpisodeError",
    "InvalidArgumentError",
    "NotFoundError",
    "Plot",
    "Plots",
    "QuarryError",
    "Score",
    "Session",
    "Transitions",
    "UnavailableError",
    "VectorEnv",
    "connect",
]
