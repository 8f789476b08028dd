"""No run folds or hides a TensorBoard curve, or replaces another's checkpoint."""

import shutil

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils.tensorboard import SummaryWriter

from cgp_gym import CGPAgent

ENV = "CartPole-v1"


def curves(parent):
    """The steps that TensorBoard shows in each folder."""
    found = {
        folder.name: [point.step for point in EventAccumulator(str(folder)).Reload().Scalars("time/fps")]
        for folder in parent.iterdir()
    }
    assert all(steps == sorted(set(steps)) for steps in found.values())
    return found


def saving(agent, path, at, crash_at=None):
    def callback(*_):
        if agent.num_timesteps == at:
            agent.save(path)
        if agent.num_timesteps == crash_at:
            raise MemoryError

    return callback


@pytest.mark.parametrize("budget", [None, 200])
def test_going_on_from_an_early_file_leaves_a_finished_curve(tmp_path, budget):
    agent = CGPAgent(ENV, seed=0, tensorboard_log=tmp_path / "logs")
    agent.learn(3_000, saving(agent, tmp_path / "early.zip", 1_000), tb_log_name="my_run")
    before = curves(tmp_path / "logs")
    CGPAgent.load(tmp_path / "early.zip", ENV).learn(budget, tb_log_name="my_run", reset_num_timesteps=False)
    after = curves(tmp_path / "logs")
    assert after["my_run_1"] == before["my_run_1"]
    assert sorted(after) == ["my_run_1", "my_run_2"]


def test_a_crashed_run_goes_on_in_its_folder_also_after_a_move(tmp_path):
    agent = CGPAgent(ENV, seed=0, tensorboard_log=tmp_path / "logs")
    with pytest.raises(MemoryError):
        agent.learn(4_000, saving(agent, tmp_path / "agent.zip", 1_000, crash_at=3_500))
    crashed = curves(tmp_path / "logs")
    # A new budget would not write the same points again.
    CGPAgent.load(tmp_path / "agent.zip", ENV).learn(100, reset_num_timesteps=False)
    assert curves(tmp_path / "logs")["CGP_1"] == crashed["CGP_1"]

    moved = shutil.move(tmp_path / "logs", tmp_path / "moved")
    CGPAgent.load(tmp_path / "agent.zip", ENV, tensorboard_log=moved).learn()
    after = curves(moved)
    assert (sorted(after), after["CGP_1"][-1]) == (["CGP_1", "CGP_2"], 4_000)


def test_many_short_calls_make_one_curve_and_another_run_makes_its_own(tmp_path):
    agent = CGPAgent(ENV, seed=0, tensorboard_log=tmp_path)
    for _ in range(12):
        agent.learn(50, reset_num_timesteps=False)
    CGPAgent(ENV, seed=0, tensorboard_log=tmp_path).learn(70, reset_num_timesteps=False)
    found = curves(tmp_path)
    assert set(range(50, 601, 50)) <= set(found["CGP_1"])
    assert found["CGP_2"][-1] == 70


def test_a_log_that_does_not_say_how_it_ended_is_kept(tmp_path):
    agent = CGPAgent(ENV, seed=0)
    agent.learn(2_000, saving(agent, tmp_path / "early.zip", 1_000))
    with SummaryWriter(tmp_path / "logs/CGP_1", purge_step=1) as writer:
        writer.add_scalar("time/fps", 1, 1_500)
    CGPAgent.load(tmp_path / "early.zip", ENV, tensorboard_log=tmp_path / "logs").learn(
        reset_num_timesteps=False
    )
    assert curves(tmp_path / "logs")["CGP_1"] == [1_500]


def test_two_jobs_with_one_checkpoint_both_keep_their_result(tmp_path):
    path, slow = tmp_path / "agent.zip", CGPAgent(ENV, seed=1)

    def other_job(*_):
        if slow.num_timesteps == 100:
            CGPAgent(ENV, seed=2).learn(200, checkpoint=path)

    with pytest.warns(UserWarning, match="held an earlier run"):
        slow.learn(300, other_job, checkpoint=path)
    kept = {(agent.seed, agent.num_timesteps) for agent in map(CGPAgent.load, tmp_path.iterdir())}
    assert {(1, 300), (2, 200)} <= kept
