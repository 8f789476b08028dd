"""The record of which noises an environment has."""

from dataclasses import dataclass

from gymnasium.spaces import Discrete

from cgp_gym.basics.checks import share, whole
from cgp_gym.wrappers import EpsilonGreedy, EpsilonRepeat, NoopStarts, StickyActions
from cgp_gym.wrappers.stack import Env


@dataclass(frozen=True)
class Noise:
    """The randomness that `make_env` adds: per emulator frame on Atari, per step elsewhere.

    Attributes:
        sticky: Probability that the previous action runs in place of the requested one. None keeps the
            id's own value (0.25 for v5), and 0 gives the deterministic game.
        noop_max: An episode starts with 0 to this many NOOPs.
        epsilon_repeat: Probability that the requested action runs once more.
        epsilon_greedy: Probability that a random action replaces the requested one.
    """

    sticky: float | None = None
    noop_max: int = 0
    epsilon_repeat: float = 0
    epsilon_greedy: float = 0

    def __post_init__(self) -> None:
        # Plain Python numbers, so that NumPy's can be passed in and the record still saves as JSON.
        if self.sticky is not None:
            object.__setattr__(self, "sticky", share("sticky", self.sticky))
        object.__setattr__(self, "noop_max", whole("noop_max", self.noop_max, 0))
        for name in ("epsilon_repeat", "epsilon_greedy"):
            object.__setattr__(self, name, share(name, getattr(self, name)))


def add_noise(env: Env, noise: Noise, random_actions: int | None = None) -> Env:
    """Wrap `env` in each noise that is on. ε-greedy draws from the first `random_actions`, if given.

    Stickiness is innermost, as it is in ALE. The NOOPs come next, where no random action can replace them.
    """
    if noise.sticky:
        env = StickyActions(env, noise.sticky)
    if noise.noop_max:
        env = NoopStarts(env, noise.noop_max)
    if noise.epsilon_repeat:
        env = EpsilonRepeat(env, noise.epsilon_repeat)
    if noise.epsilon_greedy:
        if random_actions is not None:
            env.action_space = Discrete(random_actions)
        env = EpsilonGreedy(env, noise.epsilon_greedy)
    return env
