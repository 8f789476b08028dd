"""NEAT and a linear policy in an experiment, on the inputs that CGP's default programs read."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.util import find_spec

from pydantic import PositiveFloat

from cgp_gym.basics.checks import checked_table, whole
from cgp_gym.basics.folders import free_name
from cgp_gym.basics.seeds import generator, training_seed
from cgp_gym.basics.typed_tables import typed_table
from cgp_gym.bench.agents.learner import Learner, Settings
from cgp_gym.bench.agents.views import shown_by
from cgp_gym.bench.agents.weighted import Population
from cgp_gym.bench.records import read_record, write_record
from cgp_gym.bench.task import Task, Trained
from cgp_gym.envs import EnvSource
from cgp_gym.evaluation.policies import Actor
from cgp_gym.program.scalar import ScalarProgram
from cgp_gym.program.wiring import Wiring
from cgp_gym.rollout.episode import DEFAULT_STEP_CAP, play
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.referee import Referee
from cgp_gym.rollout.warmup import warm_up
from cgp_gym.training.run import Budget, first_wiring


@dataclass
class Journal:
    """Each complete generation's scores. With the seed and the inputs they decide the population."""

    scores: list[list[float]] = field(default_factory=list)
    steps: int = 0
    episodes: int = 0
    inputs: list[str] = field(default_factory=list)


def _neat_settings(given: Settings, source: EnvSource, timesteps: int) -> Settings:
    if find_spec("neat") is None:
        raise ImportError('NEAT needs neat-python. Install the extra: pip install "cgp_gym[neat]".')
    given = checked_table(given, ("population",), "its settings")
    # This refuses spaces that a program could not use either.
    first_wiring(source, ScalarProgram())
    return {"population": whole("population", given.get("population", 50), 2, 10_000)}


def _linear_settings(given: Settings, source: EnvSource, timesteps: int) -> Settings:
    given = typed_table(given, {"population": int | None, "sigma": PositiveFloat}, "its settings")
    first_wiring(source, ScalarProgram())
    size = given.get("population")
    return {"population": size and whole("population", size, 4, 10_000), "sigma": given.get("sigma", 0.2)}


def _neat(task: Task, wiring: Wiring) -> Population:
    with task.untimed():
        from cgp_gym.bench.agents.networks import NeatPopulation
    return NeatPopulation(wiring, task.settings["population"], task.seed, task.folder / "neat.ini")


def _linear(task: Task, wiring: Wiring) -> Population:
    with task.untimed():
        from cgp_gym.bench.agents.linear import LinearPopulation
    return LinearPopulation(wiring, task.settings["population"] or None, task.settings["sigma"], task.seed)


def _train(populate: Callable[[Task, Wiring], Population], task: Task) -> Trained:
    source, path = EnvSource(task.env), task.folder / "generations.json"
    wiring, warm_up_episodes = _warmed_up(task, source)
    population = populate(task, wiring)
    journal = read_record(path, Journal) or Journal()
    names = list(wiring.senses.names)
    if journal.scores and journal.inputs != names:
        # Another version's networks earned these scores.
        path.rename(free_name(path))
        journal = Journal()
    champion = population.networks[0]
    for scores in journal.scores:
        champion = population.breed(scores)
    if journal.scores:
        task.resume(journal.steps)
        task.count(journal.steps, journal.episodes)
    else:
        # Counting saves the progress, which on resuming would replace the earlier curve and clock.
        task.count(sum(outcome.steps for outcome in warm_up_episodes), len(warm_up_episodes))
    while _budget(task).left:
        scores = _play_generation(task, source, population, len(journal.scores))
        if len(scores) == len(population.networks):
            champion = population.breed(scores)
            task.record(champion)
            journal = Journal([*journal.scores, scores], task.steps, task.episodes, names)
            write_record(path, journal)
        elif scores and not journal.scores:
            champion = population.networks[scores.index(max(scores))]
    return Trained(
        champion,
        observes=f"{shown_by(task.env)}, as named scalar inputs",
        size=champion.connections,
        size_unit="connections",
        device="cpu",
        program=champion.text,
        details={
            "fitness": max(journal.scores[-1]) if journal.scores and population.champion_played else None,
            "evaluations": task.episodes,
            "generations": len(journal.scores),
            "inputs": names,
        },
    )


def _budget(task: Task) -> Budget:
    if task.evaluations:
        return Budget(False, task.evaluations, task.episodes)
    return Budget(True, task.timesteps, task.steps)


def _warmed_up(task: Task, source: EnvSource) -> tuple[Wiring, list[Outcome]]:
    """The warm-up that `CGPAgent` plays with this seed and budget."""
    wiring, budget, rng = first_wiring(source, ScalarProgram()), _budget(task), generator(task.seed, 0)
    survey = wiring.kind.survey(source.env.observation_space, source.shows_ram)
    senses, outcomes = warm_up(
        source.env, survey, wiring.actions, rng, budget.steps_left, budget.episodes_left
    )
    return replace(wiring, senses=senses), outcomes


def _play_generation(task: Task, source: EnvSource, population: Population, generation: int) -> list[float]:
    """One episode each, as far as the budget goes. An episode that it cuts has no score."""
    seeds, cap, scores = generator(task.seed, 5, generation), source.step_limit or DEFAULT_STEP_CAP, []
    for network in population.networks:
        if not (budget := _budget(task)).left:
            break
        seed = training_seed(generator(task.seed, 5, generation) if population.shares_seed else seeds)
        referee = Referee(cut_frozen=source.is_atari)
        outcome = play(source.env, Actor(network), seed, cap, budget.steps_left, referee)
        task.count(task.steps + outcome.steps, task.episodes + 1)
        if outcome.ending != "cut":
            scores.append(outcome.score)
    return scores


NEAT = Learner(partial(_train, _neat), _neat_settings, counts_episodes=True)
LINEAR = Learner(partial(_train, _linear), _linear_settings, counts_episodes=True)
