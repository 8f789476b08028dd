"""Evolve small, readable programs that play Atari and other Gymnasium tasks.

    from cgp_gym import CGPAgent, evaluate

    agent = CGPAgent("CartPole-v1", seed=0).learn(10_000)
    print(agent.explain())
    print(evaluate(agent, "CartPole-v1"))

Importing the package also registers the Atari games, so `gymnasium.make("ALE/Pong-v5")` works after it.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

import ale_py  # noqa: F401

from cgp_gym.version import __version__ as __version__

# A name is imported when it is first used, so the wrappers and the command line start without numba.
# Each stands twice: once for type checkers and editors, and once for Python.
if TYPE_CHECKING:
    from cgp_gym.agent import CGPAgent as CGPAgent
    from cgp_gym.envs import Noise as Noise
    from cgp_gym.envs import make_env as make_env
    from cgp_gym.evaluation.auditing import Audit as Audit
    from cgp_gym.evaluation.auditing import audit as audit
    from cgp_gym.evaluation.scoring import AlteredScoreWarning as AlteredScoreWarning
    from cgp_gym.evaluation.scoring import Evaluation as Evaluation
    from cgp_gym.evaluation.scoring import IdenticalEpisodesWarning as IdenticalEpisodesWarning
    from cgp_gym.evaluation.scoring import evaluate as evaluate
    from cgp_gym.explain.looking import look as look
    from cgp_gym.paper.mixed.kind import MixedProgram as MixedProgram
    from cgp_gym.paper.strategies import OnePlusLambda as OnePlusLambda
    from cgp_gym.paper.strategies import Tournament as Tournament
    from cgp_gym.perception.sight import Sight as Sight
    from cgp_gym.program.functions import DEFAULT_FUNCTIONS as DEFAULT_FUNCTIONS
    from cgp_gym.program.functions import Function as Function
    from cgp_gym.program.scalar import ScalarProgram as ScalarProgram
    from cgp_gym.rollout.trial import Trial as Trial
    from cgp_gym.search.racing import Racing as Racing
    from cgp_gym.search.strategy import Standing as Standing
    from cgp_gym.search.strategy import Strategy as Strategy
    from cgp_gym.training.advice import BudgetWarning as BudgetWarning
    from cgp_gym.training.advice import NothingLearnedWarning as NothingLearnedWarning
else:
    _MODULE_OF = {
        "AlteredScoreWarning": "evaluation.scoring",
        "Audit": "evaluation.auditing",
        "BudgetWarning": "training.advice",
        "NothingLearnedWarning": "training.advice",
        "CGPAgent": "agent",
        "DEFAULT_FUNCTIONS": "program.functions",
        "Evaluation": "evaluation.scoring",
        "Function": "program.functions",
        "IdenticalEpisodesWarning": "evaluation.scoring",
        "MixedProgram": "paper.mixed.kind",
        "Noise": "envs",
        "OnePlusLambda": "paper.strategies",
        "Racing": "search.racing",
        "ScalarProgram": "program.scalar",
        "Sight": "perception.sight",
        "Standing": "search.strategy",
        "Strategy": "search.strategy",
        "Tournament": "paper.strategies",
        "Trial": "rollout.trial",
        "audit": "evaluation.auditing",
        "evaluate": "evaluation.scoring",
        "look": "explain.looking",
        "make_env": "envs",
    }
    __all__ = ["__version__", *_MODULE_OF]

    def __getattr__(name):
        if name in _MODULE_OF:
            globals()[name] = getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
            return globals()[name]
        if name.isidentifier() and not name.startswith("_") and find_spec(f"{__name__}.{name}"):
            return import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
