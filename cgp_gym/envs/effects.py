"""Well-known wrappers that change a game's noise, found by name so that none is imported."""

from cgp_gym.wrappers.stack import Env, known_setting, layers, sticky_layers

_NOISES = {
    "AtariPreprocessing": "noop_max",
    "NoopResetEnv": "noop_max",
    "NoopStarts": "noop_max",
    "EpsilonGreedy": "epsilon",
    "EpsilonRepeat": "epsilon",
}


def noise_layers(env: Env) -> list[str]:
    levels = ((type(layer).__name__, known_setting(layer, _NOISES)) for layer in layers(env))
    return sticky_layers(env) + [f"{name} ({level:g})" for name, level in levels if level]
