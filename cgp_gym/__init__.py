"""Evolve small, readable programs that play Atari and other Gymnasium tasks."""

from cgp_gym.agent import CGPAgent
from cgp_gym.envs import Noise, make_env
from cgp_gym.evaluation.auditing import Audit, audit
from cgp_gym.evaluation.scoring import AlteredScoreWarning, Evaluation, IdenticalEpisodesWarning, evaluate
from cgp_gym.program.settings import MixedProgram, ScalarProgram
from cgp_gym.search import OnePlusLambda, Racing, Tournament
from cgp_gym.training.reporting import BudgetWarning
from cgp_gym.version import __version__

__all__ = [
    "AlteredScoreWarning",
    "Audit",
    "BudgetWarning",
    "CGPAgent",
    "Evaluation",
    "IdenticalEpisodesWarning",
    "MixedProgram",
    "Noise",
    "OnePlusLambda",
    "Racing",
    "ScalarProgram",
    "Tournament",
    "__version__",
    "audit",
    "evaluate",
    "make_env",
]
