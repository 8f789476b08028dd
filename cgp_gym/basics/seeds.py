"""Episode seeds. Learning and pruning use odd ones and `evaluate` even ones, so the two never meet."""

from random import Random

import numpy as np

_SEEDS = 1 << 30


def generator(seed: int, *purpose: int) -> Random:
    """A generator that depends on nothing but its arguments, so a saved run need not store one."""
    return Random(int(np.random.SeedSequence(seed, spawn_key=purpose).generate_state(1, np.uint64)[0]))


def training_seed(rng: Random) -> int:
    return 2 * rng.randrange(_SEEDS) + 1


def as_training_seed(seed: int) -> int:
    """An even seed is moved among the odd ones, past those that `training_seed` gives."""
    return abs(int(seed)) + (0 if seed % 2 else 2 * _SEEDS + 1)


def test_seeds(seed: int, count: int) -> list[int]:
    """Different seeds, of which a longer list starts with the same ones."""
    first = generator(seed).randrange(_SEEDS)
    return [2 * ((first + k) % _SEEDS) for k in range(count)]
