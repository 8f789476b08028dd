"""Well-known wrappers that change a game's noise or its score, found by name so that none is imported."""

from cgp_gym.wrappers.stack import Env, class_names, known_setting, layers, sticky_layers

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


def life_loss_layers(env: Env) -> list[str]:
    return [
        type(layer).__name__
        for layer in layers(env)
        if "EpisodicLifeEnv" in class_names(layer)
        or known_setting(layer, {"AtariPreprocessing": "terminal_on_life_loss"})
    ]


def clipping_layers(env: Env) -> list[str]:
    clippers = {"ClipRewardEnv", "ClipReward"}
    return [type(layer).__name__ for layer in layers(env) if clippers.intersection(class_names(layer))]
