"""NEAT in an experiment, on the inputs that CGP's default programs read."""

from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from cgp_gym.basics.checks import checked_table, whole
from cgp_gym.basics.folders import free_name
from cgp_gym.basics.seeds import generator, training_seed
from cgp_gym.bench.agents.learner import Learner, Settings
from cgp_gym.bench.agents.views import shown_by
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

if TYPE_CHECKING:
    from cgp_gym.bench.agents.networks import Network


@dataclass
class Journal:
    """Each complete generation's scores. With the seed and the inputs they decide the population."""

    scores: list[list[float]] = field(default_factory=list)
    steps: int = 0
    episodes: int = 0
    inputs: list[str] = field(default_factory=list)


def _resolve(given: Settings, source: EnvSource, timesteps: int) -> Settings:
    if find_spec("neat") is None:
        raise ImportError('NEAT needs neat-python. Install the extra: pip install "cgp_gym[neat]".')
    given = checked_table(given, ("population",), "its settings")
    # This refuses spaces that a program could not use either.
    first_wiring(source, ScalarProgram())
    return {"population": whole("population", given.get("population", 50), 2, 10_000)}


def _train(task: Task) -> Trained:
    with task.untimed():
        from cgp_gym.bench.agents.networks import Population

    source, path = EnvSource(task.env), task.folder / "generations.json"
    wiring, warm_up_episodes = _warmed_up(task, source)
    population = Population(wiring, task.settings["population"], task.seed, task.folder / "neat.ini")
    journal = read_record(path, Journal) or Journal()
    names = list(wiring.senses.names)
    if journal.scores and journal.inputs != names:
        # Another version's networks earned these scores.
        path.rename(free_name(path))
        journal = Journal()
    champion = population.networks[0]
    for scores in journal.scores:
        champion = _best(population.networks, scores)
        population.breed(scores)
    if journal.scores:
        task.resume(journal.steps)
        task.count(journal.steps, journal.episodes)
    else:
        # Counting saves the progress, which on resuming would replace the earlier curve and clock.
        task.count(sum(outcome.steps for outcome in warm_up_episodes), len(warm_up_episodes))
    while _budget(task).left:
        scores = _play_generation(task, source, population.networks, len(journal.scores))
        complete = len(scores) == len(population.networks)
        if scores and (complete or not journal.scores):
            champion = _best(population.networks, scores)
        if complete:
            population.breed(scores)
            task.record(champion)
            journal = Journal([*journal.scores, scores], task.steps, task.episodes, names)
            write_record(path, journal)
    return Trained(
        champion,
        observes=f"{shown_by(task.env)}, as named scalar inputs",
        size=champion.connections,
        size_unit="connections",
        device="cpu",
        program=str(champion),
        details={
            "fitness": max(journal.scores[-1]) if journal.scores else None,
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


def _play_generation(
    task: Task, source: EnvSource, networks: "list[Network]", generation: int
) -> list[float]:
    """One episode each, as far as the budget goes. An episode that it cuts has no score."""
    seeds, cap, scores = generator(task.seed, 5, generation), source.step_limit or DEFAULT_STEP_CAP, []
    for network in networks:
        if not (budget := _budget(task)).left:
            break
        seed = training_seed(seeds)
        referee = Referee(cut_frozen=source.is_atari)
        outcome = play(source.env, Actor(network), seed, cap, budget.steps_left, referee)
        task.count(task.steps + outcome.steps, task.episodes + 1)
        if outcome.ending != "cut":
            scores.append(outcome.score)
    return scores


def _best(networks: "list[Network]", scores: list[float]) -> "Network":
    return networks[scores.index(max(scores))]


NEAT = Learner(_train, _resolve, counts_episodes=True)
