"""Whole programs: the machine against its NumPy export, its memory, and what it refuses."""

import ale_py
import numpy as np
import pytest

from cgp_gym import MixedProgram
from cgp_gym.paper.mixed.functions import FUNCTIONS
from cgp_gym.paper.mixed.machine import MixedMachine
from cgp_gym.paper.mixed.planes import Planes
from cgp_gym.perception.screen import Screen
from cgp_gym.perception.senses import Senses
from cgp_gym.program.actions import Continuous
from cgp_gym.program.genome import Genome, Node, compact
from cgp_gym.program.wiring import Wiring

TOLERANCE = 1e-6
RED, GREEN, BLUE = -1, -2, -3
EVERY_FUNCTION = list(FUNCTIONS)
# Most random nodes end up as scalars. These keep arrays alive, and make their order count.
ARRAY_FUNCTIONS = """add less maximum multiply ceil reciprocal part_before part_after part_between differences
    shift reverse append prepend transpose transpose fill skewness kurtosis element_at_y""".split()  # noqa: SIM905


def random_genome(rng, names=EVERY_FUNCTION, size=40, recurrency=0.1):
    nodes = []
    for index in range(size):
        x, y = rng.integers(-3, int(index + recurrency * (size - index)), size=2).tolist()
        p = float(rng.choice([-1, 0.5, 1])) if rng.random() < 0.15 else rng.uniform(-1, 1)
        nodes.append(Node(names[rng.integers(len(names))], (x, y, RED), p))
    return compact(Genome(tuple(nodes), tuple(rng.integers(-3, size, size=9).tolist())), FUNCTIONS)


def numpy_source(genome, shape):
    outputs = Continuous(
        (0.0,) * len(genome.outputs), (1.0,) * len(genome.outputs), (len(genome.outputs),), "f"
    )
    return Wiring(MixedProgram(), Senses((Planes(Screen("yxc"), shape),)), outputs).python_source(genome)


def exported(genome, shape):
    namespace = {}
    exec(numpy_source(genome, shape), namespace)
    namespace["decide"] = list
    return namespace["Policy"]()


def assert_agree(genome, frames):
    shape = frames[0].shape[:2]
    machine, program = MixedMachine(genome, shape), exported(genome, shape)
    for frame in frames:
        np.testing.assert_allclose(machine.step(frame), program.act(frame), rtol=0, atol=TOLERANCE)


def game_frames(game, count):
    ale = ale_py.ALEInterface()
    ale.setInt("random_seed", 0)
    ale.loadROM(ale_py.roms.get_rom_path(game))
    frames = []
    for action in np.random.default_rng(0).choice(ale.getMinimalActionSet(), 400 + 7 * count):
        ale.act(action)
        frames.append(ale.getScreenRGB())
    return frames[400::7]


def blocky_frames(rng, shape, count):
    palette = rng.integers(256, size=(4, 3), dtype=np.uint8)
    return palette[rng.choice(4, size=(count, *shape), p=[0.7, 0.1, 0.1, 0.1])]


@pytest.mark.parametrize("game", ["asteroids", "ms_pacman", "air_raid"])
def test_export_agrees_on_atari_frames(game):
    rng, frames = np.random.default_rng(list(game.encode())), game_frames(game, 5)
    for names in [EVERY_FUNCTION, ARRAY_FUNCTIONS] * 12:
        assert_agree(random_genome(rng, names), frames)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (8, 8), (5, 13)])
def test_export_agrees_on_small_frames_with_much_recurrence(shape):
    rng = np.random.default_rng(shape)
    for names in [EVERY_FUNCTION, ARRAY_FUNCTIONS] * 20:
        assert_agree(random_genome(rng, names, size=16, recurrency=0.5), blocky_frames(rng, shape, 12))


def test_export_agrees_on_noise_and_on_blank_frames():
    rng = np.random.default_rng(1)
    noise = rng.integers(256, size=(3, 70, 60, 3), dtype=np.uint8)
    frames = [noise[0], np.zeros_like(noise[0]), noise[1], noise[2], np.full_like(noise[0], 255)]
    for names in [EVERY_FUNCTION, ARRAY_FUNCTIONS] * 20:
        assert_agree(random_genome(rng, names, recurrency=0.3), frames)


def test_export_does_not_drift_over_a_long_episode():
    rng = np.random.default_rng(2)
    for _ in range(10):
        assert_agree(random_genome(rng, size=12, recurrency=1), blocky_frames(rng, (4, 5), 400))


def test_export_holds_only_the_functions_used():
    source = numpy_source(Genome((Node("mean_difference", (GREEN, RED, RED), 0.5),), (0,)), (2, 2))
    defined = [line[4 : line.index("(")] for line in source.splitlines() if line.startswith("def ")]
    assert defined == ["settle", "differences", "mean_difference", "newest_image", "as_bytes", "decide"]
    assert "green" in source
    assert "red" not in source


def test_outputs_can_be_the_planes():
    frame = np.array([[[255, 0, 51], [255, 102, 51]]], dtype=np.uint8)
    assert MixedMachine(Genome((), (BLUE, RED, GREEN)), (1, 2)).step(frame) == pytest.approx([0.2, 1, 0.2])


def test_later_nodes_and_the_node_itself_are_read_from_the_previous_step():
    genome = Genome((Node("pass_x", (1, RED, RED), 1.0), Node("add", (1, RED, RED), 1.0)), (0, 1))
    white = np.full((2, 2, 3), 255, np.uint8)
    machine, program = MixedMachine(genome, (2, 2)), exported(genome, (2, 2))
    for step, reset in [(machine.step, machine.reset), (program.act, program.reset)] * 2:
        assert [list(step(white)) for _ in range(3)] == [[0, 0.5], [0.5, 0.75], [0.75, 0.875]]
        reset()


def test_a_restored_machine_continues_bit_for_bit():
    rng = np.random.default_rng(3)
    for names in [EVERY_FUNCTION, ARRAY_FUNCTIONS] * 30:
        genome = random_genome(rng, names, recurrency=0.6)
        machine = MixedMachine(genome, (9, 7))
        for frame in blocky_frames(rng, (9, 7), 8):
            restored = MixedMachine(genome, (9, 7))
            restored.restore(machine.memory())
            assert restored.step(frame).tobytes() == machine.step(frame).tobytes()
            assert restored.memory().tobytes() == machine.memory().tobytes()


@pytest.fixture
def averager():
    return MixedMachine(Genome((Node("add", (0, RED, RED), 1.0),), (0,)), (2, 3))


def test_a_memory_of_zeros_is_a_reset(averager):
    white = np.full((2, 3, 3), 255, np.uint8)
    assert averager.memory().tolist() == [0] * 8
    averager.step(white)
    assert averager.memory().tolist() == [2, 6] + [0.5] * 6
    averager.restore(np.zeros(8))
    assert averager.step(white).tolist() == [0.5]


@pytest.mark.parametrize("start", [[0, 7], [4, 6], [-1, 6], [2, 0], [0, 2.5], [np.nan, 6], [0, 1, np.nan]])
def test_a_damaged_memory_is_refused(averager, start):
    with pytest.raises(ValueError, match="not the program's memory"):
        averager.restore(np.pad(np.array(start, dtype=float), (0, 8 - len(start))))


def test_a_memory_of_another_size_is_refused(averager):
    with pytest.raises(ValueError, match=r"\(8,\), not \(3,\)"):
        averager.restore(np.zeros(3))


@pytest.mark.parametrize("frame", [np.zeros((3, 2, 3), np.uint8), np.zeros((2, 3, 3))])
def test_a_wrong_frame_is_refused(averager, frame):
    with pytest.raises(ValueError, match=r"uint8 frame of shape \(2, 3, 3\)"):
        averager.step(frame)


def test_a_strided_frame_is_read_and_stays_writable(averager):
    channels_first = np.zeros((3, 2, 3), np.uint8)
    channels_first[0] = 255
    for frame in (channels_first.transpose(1, 2, 0), channels_first.transpose(1, 2, 0).copy()):
        averager.reset()
        assert averager.step(frame).tolist() == [0.5]
        assert frame.flags.writeable


@pytest.mark.parametrize(
    ("x", "p", "cause"), [(1, 1.0, "Address 1"), (-4, 1.0, "Address -4"), (RED, 2.0, "2.0")]
)
def test_a_malformed_genome_is_refused(x, p, cause):
    with pytest.raises(ValueError, match=cause):
        MixedMachine(Genome((Node("element_at_p", (x, RED, RED), p),), (0,)), (2, 3))
