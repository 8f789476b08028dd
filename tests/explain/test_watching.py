import gymnasium as gym
import imageio.v2 as imageio
import numpy as np
import pytest
from gymnasium.wrappers import TransformReward
from PIL import Image, ImageSequence

from cgp_gym import evaluate, make_env
from cgp_gym.basics.seeds import test_seeds as seeds_of_tests
from cgp_gym.cli.play import play
from cgp_gym.envs import new_game
from cgp_gym.explain import watching
from cgp_gym.explain.viewers import video_file, window

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


def frames_of(path):
    with Image.open(path) as gif:
        return [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]


def test_a_gif_gives_back_its_frames(tmp_path):
    env = make_env("ALE/MsPacman-v5")
    env.reset(seed=0)
    frames = [env.step(3)[0].copy() for _ in range(100)][::10]
    frames.append(frames[-1])
    with video_file(tmp_path / "out.gif", 15) as write:
        for frame in frames:
            write(frame)
    np.testing.assert_array_equal(frames_of(tmp_path / "out.gif"), frames)


def test_the_marker_is_on_what_the_program_reads(boxing, playing, tmp_path):
    name, colour = next(thing for thing in boxing.sight.things if thing.startswith("black")), 0
    playing(boxing, [], [f"{name}_x"] * 3).play(tmp_path / "out.gif", length=1, scale=1)
    screen = new_game(make_env("ALE/Boxing-v5"), seeds_of_tests(0, 1)[0])
    sprite = np.argwhere(screen[30:, 10:] @ [65536, 256, 1] == colour).mean(axis=0) + np.array([30, 10])
    marks = np.argwhere((frames_of(tmp_path / "out.gif")[0][:210] != screen).any(axis=2))
    assert len(marks) > 30
    assert np.abs(marks - sprite).max() < 25


def test_the_command_records_a_clip(boxing, tmp_path, capsys):
    boxing.save(tmp_path / "agent.zip")
    play(tmp_path / "agent.zip", tmp_path / "out.gif", start=5, length=12, every=3, scale=1.5)
    assert "after 17 steps" in capsys.readouterr().out
    frames = frames_of(tmp_path / "out.gif")
    assert (len(frames), frames[0].shape[1]) == (4, 240)


def test_an_mp4_shows_the_episode_that_evaluate_plays(cartpole, tmp_path):
    agent = cartpole([], "angle")
    watched = agent.play(tmp_path / "out.mp4", seed=3, every=5, scale=0.4)
    assert watched.score == evaluate(agent, "CartPole-v1", episodes=1, seed=3).mean
    frames = imageio.mimread(tmp_path / "out.mp4")
    assert len(frames) == watched.frames == -(-watched.steps // 5)
    assert frames[0][:100].mean() > 200


def test_a_window_shows_frames_until_it_is_closed(cartpole):
    import pygame

    assert cartpole([], "angle").play(render=True, length=3).frames == 3
    with window("test", 1000) as show:
        assert show(np.full((20, 30, 3), (1, 2, 3), np.uint8))
        assert pygame.display.get_surface().get_at((29, 19))[:3] == (1, 2, 3)
        pygame.event.post(pygame.event.Event(pygame.QUIT))
        assert not show(np.zeros((20, 30, 3), np.uint8))


@pytest.mark.parametrize(
    ("name", "clip", "message"),
    [
        ("a.avi", {}, "gif or"),
        ("a.gif", {"start": 999}, "episode ended"),
        ("a.gif", {"scale": 0}, "scale must"),
    ],
)
def test_a_refused_recording_leaves_no_file(cartpole, tmp_path, name, clip, message):
    with pytest.raises(ValueError, match=message):
        cartpole([], "angle").play(tmp_path / name, **clip)
    assert not list(tmp_path.iterdir())


def test_playing_and_pruning_report_the_games_own_score(boxing, playing):
    game = make_env("ALE/Boxing-v5", max_frames=1_200)
    agent, scaled = playing(boxing, [("constant", 1)], [0, 0, 0]), TransformReward(game, lambda reward: 7.0)
    assert agent.play(env=scaled).score == evaluate(agent, game, episodes=1).mean
    before = (
        agent.prune(env, episodes=1, max_steps=1_600, verbose=0).pruning.returns_before
        for env in (scaled, game)
    )
    assert len(set(map(tuple, before))) == 1


@pytest.mark.parametrize(("task", "camera"), [("Hopper-v5", 0), ("InvertedPendulum-v5", -1)])
def test_the_camera_follows_a_robot_that_has_one_for_it(task, camera):
    env = gym.make(task, render_mode="rgb_array")
    watching._follow_robot(env)
    assert env.unwrapped.mujoco_renderer.camera_id == camera
