import io
from random import Random

import numpy as np
import pytest

from cgp_gym import CGPAgent, Racing, ScalarProgram, evaluate, make_env
from cgp_gym.program.genome import Genome, Node
from cgp_gym.rollout.referee import Referee
from cgp_gym.rollout.trial import Rules, Trial, play_trial
from cgp_gym.search import heats, rules
from cgp_gym.search.draft import Draft
from tests.rollout.games import saved
from tests.search.arcade import ROWS, SPACE, Ladder, joystick_space


def test_rules_and_their_revisions_read_only_earlier_nodes():
    rng, genome = Random(0), SPACE.rule(Random(0))
    for step in range(1_500):
        donor = SPACE.rule(rng, ROWS)
        assert len(donor.nodes) <= 20
        genome = SPACE.revised(genome if step % 10 else donor, donor, rng, ROWS)
        for place, node in enumerate(genome.nodes):
            assert max(node.arguments[: SPACE.genes.arity(node.function)], default=-1) < place


def test_revisions_end_on_a_program_with_loops():
    looped, rng = (
        Genome((Node("guard", (-3, -1, 1), 0.3), Node("switch", (-4, 0, 0), 0.2)), (1, 0, 0)),
        Random(0),
    )
    assert len({SPACE.revised(looped, looped, rng) for _ in range(300)}) > 100


def test_a_dropped_reflex_leaves_the_rule_as_it_was():
    plain = Genome((Node("wave", (-1, -1, -1), 5.0),), (-1, 0, 0))
    for seed in range(40):
        draft = Draft(plain, SPACE.genes, Random(seed))
        rules.add_reflex(draft)
        assert draft.finished() != plain
        rules.drop_reflex(draft)
        assert draft.finished() == plain


def test_a_mirrored_stick_reads_the_other_axis():
    def program(*reads):
        distance, *moves = (-1 - SPACE.input_names.index(name) for name in ("red_distance", *reads))
        return Genome(tuple(Node("guard", (distance, move, move), 0.5) for move in moves), (0, 1, distance))

    found = set()
    for seed in range(8):
        draft = Draft(program("blue_dx", "green_escape_y"), SPACE.genes, Random(seed))
        rules.mirror(draft)
        found.add(SPACE.behaviour(draft.finished(), ROWS).tobytes())
    wanted = program("blue_dx", "blue_dy"), program("green_escape_x", "green_escape_y")
    assert found == {SPACE.behaviour(genome, ROWS).tobytes() for genome in wanted}


def test_a_reversed_stick_gets_reversed_rules():
    def headings(sign):
        space, found = joystick_space(sign), []
        for seed in range(40):
            draft = Draft(Genome((), (-1, -1, -1)), space.genes, Random(seed))
            rules.head(draft)
            found.append(space.behaviour(draft.finished(), ROWS)[:, :2])
        return np.array(found)

    assert np.array_equal(headings(-1), -headings(1))


def lined_up(seed):
    follower = Genome((), (-1 - SPACE.input_names.index("blue_dx"), -1, -1))
    draft = Draft(follower, SPACE.genes, Random(seed))
    rules.line_up(draft)
    return draft.finished()


def test_lining_up_goes_ahead_of_the_thing_that_was_followed():
    dx, vx, distance = (ROWS[:, SPACE.input_names.index(f"blue_{name}")] for name in ("dx", "vx", "distance"))
    changed = [out for seed in range(12) if (out := SPACE.outputs(lined_up(seed), ROWS)[:, 0] - dx).any()]
    assert changed
    for lead in changed:
        assert np.corrcoef(lead, vx * distance)[0, 1] == pytest.approx(1)


def test_a_fast_player_mostly_leaves_half_a_stride_alone():
    space, steady = joystick_space(stride=0.4), 0
    rows = np.float32([0.19, 0.21])[:, None].repeat(len(space.input_names), axis=1)
    for seed in range(40):
        draft = Draft(Genome((), (-1, -1, -1)), space.genes, Random(seed))
        rules.head(draft)
        steady += space.behaviour(draft.finished(), rows)[:, 0].tolist() == [0, 1]
    assert steady > 20


@pytest.mark.parametrize("sign", [1, -1])
def test_a_brake_opposes_the_players_speed_by_the_same_length_whatever_the_dead_zone(sign):
    space, brakes = joystick_space(sign), []
    offset, speed = (space.input_names.index(name) for name in ("blue_dx", "player_vx"))
    rows = np.eye(len(space.input_names), dtype=np.float32)[[offset, speed]]
    follower = Genome(
        (Node("scale", (-1 - offset, -1, -1), 0.1 * sign), Node("constant", (-1,) * 3, 0.0)), (0, 1, 1)
    )
    for seed in range(60):
        draft = Draft(follower, space.genes, Random(seed))
        rules.refine(draft)
        if -1 - speed in draft.inputs_read(draft.outputs[0]):
            for_offset, for_speed = space.outputs(draft.finished(), rows)[:, 0]
            brakes.append(-for_speed / for_offset)
    assert brakes
    assert 0.029 < min(brakes) <= max(brakes) < 0.201


def test_rules_need_their_functions():
    assert SPACE.has_rules
    assert not joystick_space(functions=["add", "wave"]).has_rules
    rng, space = Random(0), joystick_space(sign=-1)
    used = {node.function for _ in range(2_000) for node in space.rule(rng).nodes}
    used |= {node.function for node in lined_up(0).nodes}
    assert used == rules.FUNCTIONS


def test_a_relay_changes_program_each_turn_and_senses_without_a_break():
    env = make_env("ALE/Pong-v5")
    wiring = CGPAgent(env, seed=100).learn(1_000)._run.wiring
    game = Rules(wiring, 10_000, False)
    up, down = (Genome((Node("constant", (-1, -1, -1), level),), (0, 0)) for level in (1.0, -1.0))
    mixed = play_trial(env, game, Trial(up, 2, record=True, relay=(down, up), turn=40), None)
    assert (mixed.ending, mixed.sightings) == ("dropped", ())
    meanings = np.array(env.unwrapped.get_action_meanings())[mixed.actions]
    assert meanings.tolist() == ["RIGHTFIRE"] * 40 + ["LEFT"] * 40 + ["RIGHTFIRE"] * 40

    same = play_trial(env, game, Trial(up, 2, record=True, relay=(up, up), turn=40), None)
    assert np.array_equal(same.inputs, play_trial(env, game, Trial(up, 2, record=True), 120).inputs)
    with pytest.raises(ValueError, match="turn must be 1 step or more"):
        Trial(up, 2, relay=(down,))


@pytest.mark.parametrize(("lives", "ending"), [([3] * 10, None), ([3] * 5 + [2] * 5, "dropped")])
def test_a_slow_starter_is_spared_while_it_keeps_its_lives(lives, ending):
    assert Referee(False, ((10, 5.0),), None, spared=(1,))([0] * 10, lives, None) == ending


@pytest.fixture(scope="module")
def climber():
    return CGPAgent(Ladder, seed=100).learn(40_000)


def test_it_learns_a_game_without_a_screen_or_lives(climber):
    assert climber.num_timesteps == 40_000
    assert climber._run.search.era.unranked_steps > 10_000
    # The best rhythm climbs 500 rungs, and random play about 40 before it slips.
    assert evaluate(climber, Ladder(), episodes=3).mean > 350


def test_scouting_gives_one_result_on_two_workers_and_across_a_stop(climber):
    def stop(variables, _):
        return variables["self"].num_timesteps < 17_000

    stopped = CGPAgent(Ladder, seed=100).learn(40_000, stop)
    assert stopped.num_timesteps < 25_000
    with CGPAgent.load(io.BytesIO(saved(stopped)), Ladder, n_workers=2) as resumed:
        resumed.learn()
    assert (resumed.explain(), resumed.fitness) == (climber.explain(), climber.fitness)
    assert resumed._run.search.ledger.entries == climber._run.search.ledger.entries


def test_heats_start_from_nothing_and_their_best_meet_again(monkeypatch):
    monkeypatch.setattr(heats, "_LEAST_BUDGET", 30_000)
    monkeypatch.setattr(heats, "_BUDGET_FOR_ONE", 9_000)
    seen, file = {}, io.BytesIO()

    def watch(variables, _):
        agent = variables["self"]
        state = agent._run.search
        if state.heat not in seen:
            seen[state.heat] = {entry.genome for entry in state.ledger.entries}, list(state.elders)
        if state.heat == 1 and state.pool and not file.tell():
            agent.save(file)

    whole = CGPAgent(Ladder, seed=100).learn(36_000, watch)
    (_, none), (fresh, elders), (joined, left) = (seen[heat] for heat in range(3))
    assert (none, fresh, left) == ([], set(), [])
    assert elders
    assert {elder.genome for elder in elders} <= joined
    resumed = CGPAgent.load(file, Ladder).learn()
    assert (resumed.explain(), resumed.fitness) == (whole.explain(), whole.fitness)


@pytest.mark.parametrize(
    ("settings", "budget"),
    [
        ({"strategy": Racing(scout=0)}, {"total_timesteps": 14_000}),
        ({"strategy": Racing(forecast=False)}, {"total_timesteps": 14_000}),
        ({"program": ScalarProgram(functions=["add", "wave"])}, {"total_timesteps": 14_000}),
        ({}, {"total_evaluations": 30}),
        ({}, {"total_timesteps": 8_000}),
    ],
)
def test_every_episode_is_one_programs_where_scouting_does_not_apply(settings, budget):
    agent = CGPAgent(Ladder, seed=100, **settings).learn(**budget)
    assert agent._run.search.era.unranked_steps == 0
    assert np.isfinite(agent.fitness)


def test_scouting_keeps_to_the_limit_on_nodes():
    agent = CGPAgent(Ladder, seed=100, program=ScalarProgram(max_active=2)).learn(16_000)
    assert max(len(entry.genome.nodes) for entry in agent._run.search.ledger.entries) <= 2
