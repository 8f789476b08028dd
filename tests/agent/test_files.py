import io
import json
import pickle
import resource
import zipfile
from pathlib import Path

import numpy as np
import pytest

from cgp_gym import CGPAgent, Noise, evaluate, make_env

FIXTURES = Path(__file__).parents[1] / "fixtures"


def content(agent):
    file = io.BytesIO()
    agent.save(file)
    return file.getvalue()


def rewritten(agent, change=lambda record: None, extra=()):
    """The agent's file, with its record changed and members added or replaced."""
    with zipfile.ZipFile(io.BytesIO(content(agent))) as old:
        members = {name: old.read(name) for name in old.namelist()}
    record = json.loads(members["agent.json"])
    change(record)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for name, data in (members | {"agent.json": json.dumps(record)} | dict(extra)).items():
            new.writestr(name, data)
    return file


def test_paths_follow_sb3s_habits(cartpole, tmp_path):
    cartpole.save(tmp_path / "new" / "agent")
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["agent.zip"]
    assert CGPAgent.load(str(tmp_path / "new" / "agent")).explain() == cartpole.explain()
    with pytest.raises(FileNotFoundError, match=r"Did you mean .*agent\.zip"):
        CGPAgent.load(tmp_path / "new")


def test_a_file_holds_the_whole_state_and_the_resolved_settings(boxer):
    loaded = CGPAgent.load(io.BytesIO(content(boxer)))
    assert content(loaded) == content(boxer)
    assert loaded.env_settings.noise == Noise(sticky=0.25)
    assert (loaded.fitness, loaded.num_timesteps) == (boxer.fitness, 2_000)
    with pytest.raises(ValueError, match="no environment"):
        loaded.learn(10)


def test_another_environments_spaces_are_refused(cartpole):
    with pytest.raises(ValueError, match="observation space"):
        CGPAgent.load(io.BytesIO(content(cartpole)), "Acrobot-v1")


SAVED = {
    file: expected
    for path in FIXTURES.glob("format*.json")
    for file, expected in json.loads(path.read_text()).items()
}


@pytest.mark.parametrize("file", sorted(SAVED))
def test_files_of_every_format_still_open_play_and_learn(file):
    expected = SAVED[file]
    agent = CGPAgent.load(FIXTURES / file)
    env = agent.env_settings.make()
    # An environment's own arithmetic rounds differently under NumPy 1.
    assert evaluate(agent, env, episodes=2).returns == pytest.approx(expected["returns"], rel=1e-6)
    migrated = CGPAgent.load(io.BytesIO(content(agent)))
    assert (migrated.explain(), migrated.fitness) == (
        agent.explain(),
        pytest.approx(agent.fitness, nan_ok=True),
    )
    agent.set_env(env)
    assert agent.learn().num_timesteps == expected["budget"]
    assert agent.learn(600, reset_num_timesteps=False).num_timesteps == expected["budget"] + 600


def test_every_truncation_and_many_flipped_bytes_are_refused_or_harmless(cartpole, tmp_path):
    whole = content(cartpole)
    for size in range(0, len(whole), len(whole) // 40):
        with pytest.raises(ValueError, match="truncated"):
            CGPAgent.load(io.BytesIO(whole[:size]))
    # The directory at the end has the most ways to go wrong.
    for place in [
        *np.random.default_rng(0).integers(len(whole), size=100),
        *range(len(whole) - 90, len(whole)),
    ]:
        (tmp_path / "a.zip").write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            loaded = CGPAgent.load(tmp_path / "a.zip")
        except ValueError:
            continue
        assert content(loaded) == whole


def pickled_array():
    file = io.BytesIO()
    np.save(file, np.array([print], object))
    return file.getvalue()


def set_champion(nodes, outputs):
    return lambda record: record["run"]["champion"]["$standing"][0].update({"$program": [nodes, outputs]})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda agent: io.BytesIO(pickle.dumps({})), "not a saved agent"),
        (lambda agent: rewritten(agent, lambda r: r.pop("format")), "not a cgp_gym agent"),
        (lambda agent: rewritten(agent, lambda r: r.update(version=4)), "newer .* Upgrade"),
        (lambda agent: rewritten(agent, extra={"big": bytes(129 << 20)}), "too large"),
        (lambda agent: rewritten(agent, extra={"arrays/0.npy": pickled_array()}), "damaged"),
        (lambda agent: rewritten(agent, lambda r: r["run"].pop("seed")), "seed"),
        (
            lambda agent: rewritten(agent, lambda r: r["run"]["actions"].update(starts=[7])),
            "actions do not fit",
        ),
        (lambda agent: rewritten(agent, lambda r: r["run"]["perceptions"][0].update(path=["a"])), "damaged"),
        (lambda agent: rewritten(agent, lambda r: r["run"]["perceptions"][0]["names"].pop()), "scaling"),
        (lambda agent: rewritten(agent, set_champion([], ["obs_9"])), "'obs_9' leads nowhere"),
        (lambda agent: rewritten(agent, set_champion([], [7])), "leads nowhere"),
        (lambda agent: rewritten(agent, set_champion([["exec", [], 0]], [0])), "no function"),
        (lambda agent: rewritten(agent, set_champion([["wave", [], 0]], [0])), "out of range"),
    ],
)
def test_a_bad_file_is_named(cartpole, make, message):
    with pytest.raises(ValueError, match=message):
        CGPAgent.load(make(cartpole))


def test_a_failed_save_leaves_the_old_file_whole(cartpole, boxer, tmp_path):
    path = tmp_path / "agent.zip"
    cartpole.save(path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000, limits[1]))
    try:
        with pytest.raises(OSError, match="earlier file is unchanged"):
            boxer.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == content(cartpole)


def test_a_checkpoint_that_cannot_be_written_fails_before_any_step(tmp_path):
    (tmp_path / "file").touch()
    agent = CGPAgent(make_env("CartPole-v1"))
    with pytest.raises(OSError, match="file"):
        agent.learn(1_000, checkpoint=tmp_path / "file" / "agent")
    assert agent.num_timesteps == 0


def test_a_program_keeps_its_meaning_when_inputs_are_added_before_its_own(cartpole):
    def add_inputs(record):
        extra = {"kind": "categories", "path": [], "stems": ["new"], "starts": [0], "sizes": [3]}
        record["run"]["perceptions"].insert(0, extra)

    loaded = CGPAgent.load(rewritten(cartpole, add_inputs), "CartPole-v1")
    assert evaluate(loaded, "CartPole-v1", episodes=2) == evaluate(cartpole, "CartPole-v1", episodes=2)
    assert loaded.learn(500).num_timesteps == 500
