import pytest
from typer.testing import CliRunner

from cgp_gym import Noise, Tournament
from cgp_gym.bench import Experiment, compare
from cgp_gym.bench.plan import plan
from cgp_gym.cli import app

TOML = """# Größe
envs = ["CartPole-v1"]
timesteps = 1e4
seeds = [4, 7]
[noise]
sticky = 0.1
[agents.dqn]
buffer_size = 2e3
[agents.small]
base = "tourn"
strategy.offspring = 6
program.nodes = 20
"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "experiment.toml"
    path.write_text(TOML, encoding="utf-8-sig", newline="\r\n")
    return path


def test_a_file_saved_on_windows_gives_each_agent_its_settings(file):
    jobs = plan(Experiment.from_toml(file))
    assert [(job.spec.agent, job.spec.seed) for job in jobs] == [
        ("dqn", 4),
        ("dqn", 7),
        ("small", 4),
        ("small", 7),
    ]
    assert jobs[0].settings["buffer_size"] == 2000
    assert jobs[2].settings["strategy"] == Tournament(offspring=6)
    assert jobs[2].settings["program"].nodes == 20
    assert {job.spec.env.noise for job in jobs} == {Noise(sticky=0.1)}


def test_a_syntax_error_shows_the_character_that_cannot_be_seen(file):
    file.write_text(TOML.replace("seeds = ", "seeds =\xa0"), encoding="utf-8")
    with pytest.raises(ValueError, match=r"line 4.*seeds =\\xa0"):
        Experiment.from_toml(file)


def test_overrides_keep_the_rest_of_the_file(file):
    experiment = Experiment.from_toml(file, agents="dqn,random", noise={"epsilon_greedy": 0.5})
    assert experiment.noise == Noise(sticky=0.1, epsilon_greedy=0.5)
    assert experiment.agents == {"dqn": {"base": "dqn", "buffer_size": 2000}, "random": {"base": "random"}}


def test_a_dry_run_counts_the_work_and_writes_nothing(file, tmp_path):
    out = tmp_path / "out"
    result = CliRunner().invoke(app, ["compare", str(file), "--seeds", "3", "--dry-run", "--out", str(out)])
    assert "6 runs, 6 to do" in result.output
    assert "60,000 steps" in result.output
    assert "390 episodes" in result.output
    assert not out.exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"timestep": 5}, "'timestep'.*Did you mean 'timesteps'"),
        ({"noise": {"stiky": 0.1}}, "'stiky' in noise. Did you mean 'sticky'"),
        ({"sticky": 0.1}, r"under \[noise\]"),
        ({"agents": ["DQN"]}, "Did you mean 'dqn'"),
        ({"agents": {"mine": {"gamma": 0.9}}}, "base ="),
        ({"agents": {"dqn": {"lerning_rate": 1}}}, "'dqn'.*Did you mean 'learning_rate'"),
        ({"agents": {"dqn": {"gamma": 2}}}, "gamma.*cannot be 2"),
        ({"agents": {"dqn": {"learning_starts": 10**6}}}, "would learn nothing"),
        ({"agents": {"ppo": {"n_steps": 10**6}}}, "more than the budget"),
        ({"agents": {"tourn": {"strategy": {"elite": 1}}}}, "Did you mean 'elites'"),
        ({"agents": {"random": {}, "Random": {"base": "random"}}}, "share a folder"),
        ({"agents": "cgp,cgp"}, "twice"),
        ({"seeds": [1, 1]}, "different seeds"),
        ({"timesteps": 0}, "timesteps must be"),
        ({"max_pool": "false"}, "true or false"),
    ],
)
def test_mistakes_are_named_before_anything_runs(settings, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        compare("CartPole-v1", out=tmp_path, **settings)
    assert not list(tmp_path.iterdir())


def test_dqn_is_refused_continuous_actions():
    with pytest.raises(ValueError, match="needs discrete actions"):
        plan(Experiment(["Pendulum-v1"], ["dqn"]))


def test_pixel_dqn_starts_learning_early_and_fits_in_memory():
    (job,) = plan(Experiment(["ALE/Boxing-v5"], ["dqn"], timesteps=100_000, seeds=1))
    assert job.settings["learning_starts"] == job.settings["target_update_interval"] == 1000
    assert job.buffer_bytes == 100_000 * 4 * 84 * 84


def test_the_zoo_s_own_budget_leaves_its_settings_alone():
    dqn, ppo = plan(Experiment(["CartPole-v1"], ["dqn", "ppo"], timesteps=50_000, seeds=1))
    keys = ("learning_starts", "train_freq", "gradient_steps", "target_update_interval")
    assert [dqn.settings[key] for key in keys] == [1000, 256, 128, 10]
    assert [ppo.settings[key] for key in ("n_envs", "n_steps", "batch_size")] == [8, 32, 256]


def test_keywords_override_an_experiment_as_flags_do_a_file(file, tmp_path):
    changes = {"agents": ["small"], "noise": {"epsilon_greedy": 0.5}, "evaluations": 50}
    runs = compare(Experiment.from_toml(file), dry_run=True, verbose=0, out=tmp_path, **changes).runs
    assert runs == [job.spec for job in plan(Experiment.from_toml(file, **changes))]
    assert runs[0].settings["strategy"]["offspring"] == 6
    assert (runs[0].env.noise, runs[0].evaluations) == (Noise(sticky=0.1, epsilon_greedy=0.5), 50)


def test_a_budget_flag_replaces_the_file_s_budget_of_either_kind(file):
    file.write_text('envs = "CartPole-v1"\nevaluations = 50\nmax_frames = 1.8e4')
    experiment = Experiment.from_toml(file, timesteps=300)
    assert (experiment.timesteps, experiment.evaluations, repr(experiment.max_frames)) == (300, None, "18000")


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("[agents.dqn]\nseeds = 5", r"seeds is under \[agents.dqn\].*above the first"),
        ("[noise]\ntimesteps = 5", r"timesteps is under \[noise\].*above the first"),
        ("[agents]\nepisodes = 5", r"episodes is under \[agents\].*above the first"),
        ("[agents.dqn]\nsticky = 0.1", r"sticky is under \[agents.dqn\].*under \[noise\]"),
        ("[agents.dqn]\nlearning_rate = true", "learning_rate.*cannot be True"),
        ("[agents.tourn]\nstrategy.elites = true", "elites.*cannot be True"),
    ],
)
def test_a_slip_in_a_file_is_named_with_its_remedy(ending, message, file):
    file.write_text(f'envs = ["CartPole-v1"]\n{ending}')
    with pytest.raises(ValueError, match=message):
        plan(Experiment.from_toml(file))
