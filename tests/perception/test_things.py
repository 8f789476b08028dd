"""Pixel inputs, held against the positions that the games keep in their RAM."""

from random import Random

import numpy as np
import pytest

from cgp_gym import make_env
from cgp_gym.perception.film import Runs
from cgp_gym.perception.survey import Survey
from cgp_gym.perception.tracks import Track
from cgp_gym.program.actions import choose_decoder
from cgp_gym.rollout.warmup import warm_up

# The addresses are those of the Atari Annotated RAM Interface (Anand et al., 2019).
ADDRESSES = {
    "Boxing": {"player_x": 32, "player_y": 34, "black_x": 33, "black_y": 35},
    "Pong": {"player_y": 51, "white_x": 49, "white_y": 54},
    "Breakout": {"player_x": 72, "red_x": 99, "red_y": 101},
    "MsPacman": {"player_x": 10, "player_y": 16},
}


@pytest.mark.parametrize("game", ADDRESSES)
def test_things_are_where_the_game_says(game):
    env = make_env(f"ALE/{game}-v5")
    decoder = choose_decoder(env.action_space, env.unwrapped.get_action_meanings(), "auto")
    survey = Survey(env.observation_space)
    inputs, _ = warm_up(env, survey, decoder, Random(0), 20_000, None)

    read, values, rows, rng = inputs.read, np.zeros(inputs.width), [], Random(1)
    env.reset(seed=1)
    for step in range(500):
        if step % 8 == 0:
            action = rng.randrange(env.action_space.n)
        observation, _, over, _, _ = env.step(action)
        read(observation, values)
        rows.append((dict(zip(inputs.names, values[inputs.slots], strict=True)), env.unwrapped.ale.getRAM()))
        if over:
            env.reset()
    for name, address in ADDRESSES[game].items():
        pairs = [(seen[name], ram[address]) for seen, ram in rows[80:] if seen[f"{name[:-2]}_size"] > 0]
        assert np.corrcoef(np.transpose(pairs))[0, 1] > 0.85, name


def track(ys, xs):
    frames = np.arange(len(ys), dtype=np.int32)
    runs = Runs(frames, frames * 0, np.int32(ys), np.int32(xs), frames * 0 + 2)
    return Track(0, (0, 210), (0, 160), runs, len(ys))


def test_motion_along_either_axis_counts_as_turnover():
    steps = np.arange(100)
    assert track(steps, steps * 0).turnover == track(steps * 0, steps).turnover == pytest.approx(0.92)
    assert track(steps * 0, steps * 0).turnover == 0
