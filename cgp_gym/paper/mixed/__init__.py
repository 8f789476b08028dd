"""Mixed-type programs on a screen's colour planes, after Wilson, Cussat-Blanc, Luga and Miller (2018)."""

from cgp_gym.paper.mixed.export import numpy_source
from cgp_gym.paper.mixed.functions import FUNCTIONS, MixedFunction
from cgp_gym.paper.mixed.machine import MixedMachine

__all__ = ["FUNCTIONS", "MixedFunction", "MixedMachine", "numpy_source"]
