"""Starting a run from a program's text."""

from dataclasses import replace

from cgp_gym.basics.seeds import generator, training_seed
from cgp_gym.envs import EnvSource, new_game
from cgp_gym.envs.streams import episode_streams
from cgp_gym.program.assembling import assemble
from cgp_gym.rollout.warmup import warm_up
from cgp_gym.training.run import Run


def adopt_text(run: Run, source: EnvSource, text: str) -> None:
    """Numbers have names without any play. What is on a screen does not, so that takes a counted warm-up."""
    wiring, rng = run.wiring, generator(run.seed, 0)
    if not wiring.senses.fitted:
        survey = run.program.survey(source.env.observation_space, source.shows_ram)
        if wiring.senses.features:
            with episode_streams(source.env, seed := training_seed(rng)):
                survey.add(new_game(source.env, seed))
        senses = survey.unfitted()
        if senses is None:
            senses, outcomes = warm_up(source.env, survey, wiring.actions, rng, None, None)
            run.timesteps += sum(outcome.steps for outcome in outcomes)
            run.evaluations += len(outcomes)
        wiring = replace(wiring, senses=senses)
    run.adopt(*assemble(wiring, text))
