"""Looking, correcting what is seen, and learning, saving, exporting and watching with it."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from cgp_gym import CGPAgent, ScalarProgram, look, make_env
from cgp_gym.bench import compare
from cgp_gym.cli import app
from cgp_gym.program.genome import input_address, reachable
from cgp_gym.resumable import train_resumably
from tests.perception.scenes import Labyrinth, Maze, Rain

pytestmark = pytest.mark.filterwarnings("ignore::cgp_gym.BudgetWarning")
FRAME = Rain().draw(30, [(90, 40)], [(12, 60)])


@pytest.fixture(scope="module")
def rain():
    return look(Rain())


def read(sight):
    sight.reset()
    return sight.read(FRAME)


def test_corrections_change_what_is_read_and_leave_the_original(rain):
    before = read(rain)
    assert read(rain.renamed(red_enemy="bomb"))["bomb_dx"] == before["red_enemy_dx"] == 1
    merged = rain.merged("red_enemy", "yellow_prize", name="drop")
    assert read(merged)["drop_dx"] == before["yellow_prize_dx"]
    assert "red_enemy" not in merged.things
    picked = read(rain.with_player("red_enemy"))
    assert (picked["player_x"], picked["former_player_dx"]) == (0.5, -1)
    assert read(rain) == before


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda s: s.renamed(blue="ball"), "Choose from: player, red_enemy"),
        (lambda s: s.renamed(red_enemy="yellow_prize"), "clashes"),
        (lambda s: s.renamed(red_enemy="nearest"), "clashes"),
        (lambda s: s.renamed(red_enemy="player_aim"), "clashes"),
        (lambda s: s.renamed(red_enemy="a b"), "letters"),
        (lambda s: s.renamed(player="me"), "keeps its name"),
        (lambda s: s.merged("red_enemy"), "two or more"),
        (lambda s: s.with_player("nearest"), "several things"),
        (lambda s: s.read((FRAME, {})), "pair that reset returns"),
        (lambda s: s.read(FRAME[:50]), "shape"),
        (lambda s: s.save("sight.zip"), ".png"),
        (lambda s: CGPAgent(Maze(), program=ScalarProgram(sight=s)), "The sight was fitted"),
        (lambda s: CGPAgent(Rain(), program=ScalarProgram(sight=s, actions="argmax")), "outputs"),
        (lambda s: ScalarProgram(sight=s, features=np.ravel), "other `features`"),
        (lambda s: ScalarProgram(sight="things.png"), "must come from look"),
        (lambda s: ScalarProgram(measures=["speed"]), "no measure"),
        (
            lambda s: CGPAgent(Rain(), program=ScalarProgram(sight=s, measures=["route_x"])).learn(50),
            "None of",
        ),
        (lambda s: CGPAgent(Rain()).sight, "has not looked"),
        (lambda s: look("CartPole-v1").save("things.png"), "no things to draw"),
    ],
)
def test_mistakes_are_named(rain, mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake(rain)


def test_numbers_are_read_in_their_own_units():
    assert look("CartPole-v1").read(np.float32([1, 2, 0.125, 4]))["obs_2"] == pytest.approx(0.125)


def test_the_search_reads_only_the_chosen_measures(rain):
    program = ScalarProgram(sight=rain, measures=["aim_x", "risk"])
    agent, read = CGPAgent(Rain(), program=program, seed=0), set()

    def note(*_):
        for trial in (trial for batch in agent._run.queue for trial in batch):
            sources = reachable(trial.genome, trial.genome.outputs, program.table)
            read.update(rain.names[input_address(source)] for source in sources if source < 0)

    agent.learn(4_000, note)
    assert read
    assert all(name.endswith(("_aim_x", "_risk")) for name in read)


def test_a_comparison_gives_no_agent_steps_for_free(rain, tmp_path):
    with pytest.raises(ValueError, match="outside the budget"):
        compare(Rain, agents={"cgp": {"program": ScalarProgram(sight=rain)}}, timesteps=100, out=tmp_path)


def test_look_shows_what_an_agent_with_that_seed_will_see(rain):
    agent = CGPAgent(Rain(), seed=0)
    agent.learn(24_000, lambda *_: agent.num_timesteps < 2_500)
    assert agent.sight == rain != look(Rain(), seed=1)


def test_an_agent_keeps_its_sight_and_counts_its_steps(rain, tmp_path):
    sight = rain.renamed(red_enemy="bomb", yellow_prize="coin")
    settings = {"total_timesteps": 300, "seed": 0, "program": ScalarProgram(sight=sight)}
    agent = train_resumably(Rain(), tmp_path, **settings)
    assert (agent.num_timesteps, agent.lifetime_timesteps) == (300, 2_700)
    assert train_resumably(Rain(), tmp_path, **settings).sight == sight == pickle.loads(pickle.dumps(sight))
    with pytest.raises(ValueError, match="program"):
        train_resumably(Rain(), tmp_path, **settings | {"program": ScalarProgram(sight=rain)})
    loaded = CGPAgent.load(tmp_path / "agent.zip", Rain())
    assert read(loaded.sight) == read(sight)
    assert loaded.program == agent.program


@pytest.mark.parametrize("game", [Rain, Maze, Labyrinth, lambda: make_env("ALE/MsPacman-v5")])
def test_text_export_and_video_cover_every_input(game, tmp_path):
    env = game()
    sight = look(env)
    thing = "nearest" if game is Rain else "prize"
    names = [name for name in sight.names if name.startswith((f"{thing}_", "player_v"))]
    text = f"horizontal = {' + '.join(names)}" + "\nvertical = 0" * (game is not Rain)
    agent = CGPAgent.from_text(text, env, program=ScalarProgram(sight=sight, max_active=40))
    assert all(word in agent.explain() for word in [*names, "shortest way", "best avoids", "will cross"])
    exported = {}
    exec(agent.to_python(), exported)
    policy, (observation, _) = exported["Policy"](), env.reset(seed=3)
    for step in range(130):
        if step < 20 or step > 110:
            assert policy.act(observation) == agent.predict(observation)[0]
            assert policy.seen[: len(sight.names)].tolist() == list(sight.read(observation).values())
        observation = env.step(1 + step // 5 % 2)[0]
    assert agent.play(tmp_path / "clip.gif", length=3).frames == 3
    agent.sight.save(tmp_path / "things.png")
    assert Image.open(tmp_path / "things.png").width > 400


@pytest.mark.parametrize(
    "damage",
    [
        lambda part: replace(part, labels=(0, 99)),
        lambda part: replace(part, kinds=part.kinds + 50),
        lambda part: replace(part, families=part.families - 1),
        lambda part: replace(part, places=part.places[:2]),
        lambda part: replace(part, hidden=part.hidden[:2]),
        lambda part: replace(part.cast, maze=np.ones((3, 3), np.uint8)),
    ],
)
def test_tables_that_would_send_compiled_code_astray_are_refused(rain, damage):
    with pytest.raises(ValueError, match="does not fit together"):
        damage(rain.senses.parts[0])


def test_the_commands_look_and_train_with_the_same_corrections(tmp_path):
    picture, fixes = (
        tmp_path / "things.png",
        ["ALE/Boxing-v5", "--player", "black", "--rename", "former_player=me"],
    )
    listed = CliRunner().invoke(app, ["look", *fixes, "--out", str(picture)], catch_exceptions=False).output
    assert "\nme " in listed
    assert (np.asarray(Image.open(picture)) == (0x4D, 0xF3, 0xFF)).all(axis=2).sum() > 500
    budget = ["--timesteps", "50", "--test-episodes", "0", "--out", str(tmp_path)]
    CliRunner().invoke(app, ["train", *fixes, *budget], catch_exceptions=False)
    assert "me" in CGPAgent.load(tmp_path / "agent.zip").sight.things
