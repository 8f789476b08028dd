import secrets

import pytest

from cgp_gym import ScalarProgram, Tournament
from cgp_gym.envs import EnvSource
from cgp_gym.program.genome import Genome, Node
from cgp_gym.rollout.trial import Rules, Trial
from cgp_gym.training.run import Run
from tests.rollout.games import short_cartpole


@pytest.fixture(scope="session")
def rules():
    """Rules for `Scripted`, whose actions are CartPole's."""
    run = Run.new(EnvSource(short_cartpole), Tournament(), ScalarProgram(), 0)
    return Rules(run.wiring, 100_000, False)


@pytest.fixture(scope="session")
def trials(rules):
    idle = Genome((Node("constant", (-1, -1, -1), 0.0),), (0,) * len(rules.wiring.actions.names))
    # Learning plays only odd seeds.
    return lambda *seeds: [Trial(idle, 2 * seed + 1) for seed in seeds]


@pytest.fixture(scope="module")
def cluster():
    """Two real nodes on loopback, with one CPU each."""
    pytest.importorskip("ray")
    from ray.cluster_utils import Cluster

    from cgp_gym.rollout.ray_cluster import loopback_only

    quick_to_notice = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
    with loopback_only(), pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(16))
        nodes = Cluster(shutdown_at_exit=False)
        try:
            shared = {"num_cpus": 1, "resources": {"TPU": 0}}
            nodes.add_node(**shared, include_dashboard=False, no_monitor=True, _system_config=quick_to_notice)
            nodes.add_node(**shared)
            patch.setenv("RAY_ADDRESS", nodes.address)
            yield nodes
        finally:
            nodes.shutdown()
