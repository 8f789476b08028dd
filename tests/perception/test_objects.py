"""What is read from screens and grids, held against known scenes and the emulator's memory."""

from random import Random

import gymnasium as gym
import numpy as np
import pytest
from scipy import ndimage
from scipy.sparse import csgraph

from cgp_gym import CGPAgent, ScalarProgram, evaluate, look, make_env
from cgp_gym.perception.objects.boxes import colour_keys, find_pieces, find_pieces_compiled
from cgp_gym.perception.objects.maze import BERTH, FORESIGHT, LENGTH, explore_safely
from tests.perception.scenes import Labyrinth, Maze, Rain, Replay


@pytest.fixture(scope="module")
def rain():
    return look(Rain())


def after(sight, *frames):
    sight.reset()
    return [sight.read(frame) for frame in frames][-1]


def test_play_shows_what_things_are_and_a_score_is_none(rain):
    assert list(rain.things) == ["player", "red_enemy", "yellow_prize", "other", "nearest", "danger", "prize"]


def test_places_and_speeds_are_exact(rain):
    draw = Rain().draw
    seen = after(rain, draw(27, [(90, 36), (40, 16)], [(12, 20)]), draw(30, [(90, 40), (40, 20)], [(12, 23)]))
    in_pixels = {
        "player_x": -30, "player_y": 40, "player_vx": 30, "player_vy": 0,
        "red_enemy_x": -20, "red_enemy_y": -30, "red_enemy_dx": 10, "red_enemy_dy": -70,
        "red_enemy_distance": 80, "red_enemy_vx": 0, "red_enemy_vy": 40,
        "prize_dx": -18, "prize_vy": 30, "nearest_dx": 10,
    }  # fmt: skip
    assert {name: 60 * seen[name] for name in in_pixels} == pytest.approx(in_pixels)
    assert (seen["red_enemy_size"], seen["player_size"], seen["other_size"]) == (2, 1, 0)


def test_an_absent_thing_reads_as_absent_and_a_late_one_is_picked_up(rain):
    draw = Rain().draw
    seen = after(rain, draw(30, [(40, 20)]), *[draw(30, strangers=[(90, 60)])] * 4)
    gone = {name: value for name, value in seen.items() if name.startswith("red_enemy") and value}
    assert gone == {"red_enemy_distance": 4, "red_enemy_route_length": 4}
    assert seen["other_dx"] == seen["danger_dx"] == seen["nearest_dx"] == 1


def test_aim_is_where_it_will_arrive(rain):
    draw = Rain().draw
    # Its centre has 49 rows to go to the paddle's top, at 1 across for 2 down.
    assert 60 * after(rain, draw(30, [(48, 36)]), draw(30, [(50, 40)]))["danger_aim_x"] == pytest.approx(44.5)
    assert 60 * after(rain, draw(30, [(48, 44)]), draw(30, [(50, 40)]))["danger_aim_x"] == pytest.approx(20)
    # It would reach 149, and bombs turn at 111.
    assert 60 * after(rain, draw(30, [(96, 36)]), draw(30, [(100, 40)]))["danger_aim_x"] == pytest.approx(43)


@pytest.mark.parametrize(("paddle", "bomb", "escape"), [(60, 64, -1), (60, 56, 1), (9, 11, 1), (60, 100, 0)])
def test_escape_leads_away_but_not_into_a_wall(rain, paddle, bomb, escape):
    seen = after(rain, *(Rain().draw(paddle, [(bomb, y)]) for y in (56, 60)))
    assert (seen["danger_escape_x"], seen["danger_escape_y"]) == (escape, 0)
    assert seen["danger_risk"] > 0.5 if escape else seen["danger_risk"] == 0


def test_an_earlier_episode_is_forgotten_within_a_few_steps(rain):
    env = Rain()
    episodes = [[env.reset(seed=seed)[0]] + [env.step(1 + seed)[0] for _ in range(8)] for seed in (0, 1)]
    assert after(rain, *episodes[0], *episodes[1]) == pytest.approx(after(rain, *episodes[1]), abs=0.01)


@pytest.mark.parametrize("game", [Labyrinth, Maze])
def test_routes_go_round_walls(game):
    sight = look(game())
    # The prize is two cells down, behind a wall, and the way there starts upwards.
    seen = after(sight, game().draw((3, 3), (4, 5)))
    assert (seen["prize_dy"] > 0, seen["prize_route_y"], seen["prize_route_x"]) == (True, -1, 0)
    assert 4.5 * seen["prize_route_length"] == pytest.approx(11, abs=1)
    scores = [
        evaluate(
            CGPAgent.from_text(
                f"horizontal = prize_{x}\nvertical = prize_{y}", game(), program=ScalarProgram(sight=sight)
            ),
            game(),
            episodes=3,
        ).mean
        for x, y in (("route_x", "route_y"), ("safe_route_x", "safe_route_y"), ("dx", "dy"))
    ]
    assert min(scores[:2]) > max(8, 3 * scores[2])


def test_safe_routes_are_scipys_shortest_ways_round_what_a_threat_reaches_first():
    rng, side = np.random.default_rng(0), 9
    for _ in range(30):
        floor = np.pad(rng.random((side - 2, side - 2)) < 0.75, 1)
        maze, links = np.zeros((side, side), np.uint8), np.zeros((side**2, side**2))
        for way, offset in enumerate((-1, 1, -side, side)):
            cells = np.flatnonzero(floor.ravel() & np.roll(floor.ravel(), -offset))
            maze.ravel()[cells] |= 1 << way
            links[cells, cells + offset] = 1
        start, threat = rng.choice(np.flatnonzero(maze), 2, replace=False)
        own, theirs = csgraph.shortest_path(links, indices=[start, threat])
        free = explore_safely(maze, start, np.array([-1]), 1)[0][LENGTH]
        assert np.array_equal(free, np.where(np.isfinite(own) & (own > 0), own, -1))
        safe = explore_safely(maze, start, np.array([threat]), 1)[0][LENGTH]
        assert (safe[safe > 0] >= own[safe > 0]).all()
        soon = (safe > 0) & (safe <= FORESIGHT)
        assert (theirs[soon] >= safe[soon] + min(BERTH, theirs[start] - 1)).all()


def test_safe_routes_outlive_the_shortest_in_a_real_maze():
    env = make_env("ALE/MsPacman-v5")
    program = ScalarProgram(sight=look(env))

    def steps(way):
        text = f"horizontal = prize_{way}_x\nvertical = prize_{way}_y"
        return sum(evaluate(CGPAgent.from_text(text, env, program=program), env, episodes=2).lengths)

    assert steps("safe_route") > 1.5 * steps("route")


def test_a_grid_reads_the_same_with_its_channels_first():
    space = gym.spaces.Box(0, 1, (3, 7, 9), np.float32)
    turned = gym.wrappers.TransformObservation(
        Labyrinth(), lambda grid: np.float32(grid.transpose(2, 0, 1)), space
    )
    grid = Labyrinth().draw((1, 5), (7, 2))
    seen = look(turned).read(np.float32(grid.transpose(2, 0, 1)))
    assert (4.5 * seen["player_x"], 4.5 * seen["prize_dx"], 4.5 * seen["prize_dy"]) == pytest.approx(
        (-3.5, 6, -3)
    )


def test_a_grid_without_a_player_is_read_as_numbers():
    env = Replay(gym.spaces.Box(0, 1, (6, 6, 2), bool), lambda rng, _: rng.random((6, 6, 2)) < 0.1)
    assert look(env).names[:2] == ("obs_0_0_0", "obs_0_0_1")


SCREENS = {
    "blank": lambda rng, step: np.zeros((30, 33, 3), np.uint8),
    "noise": lambda rng, step: rng.integers(0, 256, (64, 64, 3), np.uint8),
    "flashes": lambda rng, step: np.full((100, 101, 3), rng.integers(256, size=3), np.uint8),
    "stripes": lambda rng, step: np.uint8(np.indices((84, 84)).sum(axis=0) + step) // 3 * 40,
    "one dot": lambda rng, step: np.uint8(255 * (np.arange(400).reshape(20, 20) == step)),
}


@pytest.mark.filterwarnings("ignore::cgp_gym.BudgetWarning")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("steps", [1, 3, 300])
@pytest.mark.parametrize("name", SCREENS)
def test_any_screen_and_any_warm_up_give_finite_inputs(name, steps):
    show = SCREENS[name]
    env = Replay(gym.spaces.Box(0, 255, show(np.random.default_rng(0), 0).shape, np.uint8), show)
    sight = CGPAgent(env, seed=0).learn(steps).sight
    assert np.isfinite(list(after(sight, env.reset(seed=0)[0], env.step(0)[0]).values())).all()
    assert "was not found" in sight.things["player"]


def test_pieces_are_scipys_components_compiled_or_not():
    rng = np.random.default_rng(0)
    palette, hidden = np.array([0, 0xFF0000, 0x0000FF]), np.zeros((120, 256), np.uint8)
    for _ in range(10):
        # In cells of 4 pixels, patches either touch or are out of reach. Single rows cannot interlock.
        cells = rng.choice(3, (15, 30), p=[0.5, 0.3, 0.2])
        indices = np.stack([cells, 0 * cells], axis=1).reshape(30, 30).repeat(4, axis=0).repeat(4, axis=1)
        frame = np.uint8(palette[indices][..., None] >> np.array([16, 8, 0]) & 255)
        arguments = frame, 0 * frame, 255, colour_keys(palette), hidden
        expected = {
            (key, across.start, across.stop - 1, down.start, down.stop - 1, (across.stop - across.start) * 4)
            for key in (1, 2)
            for down, across in ndimage.find_objects(ndimage.label(indices == key)[0])
            if across.stop - across.start <= 34
        }
        for find in (find_pieces, find_pieces_compiled):
            assert set(map(tuple, find(*arguments)[:, :6].tolist())) == expected


# A thing, an axis, the address at which the game keeps that, and what to add to get the sprite's centre.
PLACES = {
    "Pong": [("player", "y", 51, -6), ("white", "x", 49, -48), ("white", "y", 54, -12)],
    "Boxing": [("player", "x", 32, 11), ("player", "y", 34, 61), ("black", "x", 33, 11)],
    "MsPacman": [("player", "x", 10, -9), ("player", "y", 16, 6)],
}


@pytest.mark.parametrize("game", PLACES)
def test_things_are_where_the_console_has_them(game):
    env = make_env(f"ALE/{game}-v5")
    sight, rng, rows = look(env), Random(1), []
    env.reset(seed=1)
    for step in range(400):
        action = rng.randrange(env.action_space.n) if step % 8 == 0 else action  # noqa: F821
        rows.append((sight.read(env.step(action)[0]), env.unwrapped.ale.getRAM().astype(int)))
    for colour, axis, address, offset in PLACES[game]:
        thing = next(name for name in sight.things if name.startswith(colour))
        misses = [
            80 * seen[f"{thing}_{axis}"] + {"x": 80, "y": 105}[axis] - ram[address] - offset
            for seen, ram in rows[80:]
            if seen[f"{thing}_size"]
        ]
        assert len(misses) > 150
        # A sprite that is half behind a wall has its visible centre a little way off.
        assert np.quantile(np.abs(misses), 0.8) <= 6, (thing, axis, np.median(misses))
    if game == "MsPacman":
        assert {"danger", "prize"} <= set(sight.things)
        assert np.median([seen["prize_route_length"] for seen, _ in rows]) < 0.5
