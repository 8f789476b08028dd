"""Whether a call that was stopped, or has ended, may go on with this environment and this code."""

from statistics import fmean

from cgp_gym.basics.seeds import generator, training_seed
from cgp_gym.envs import EnvSettings, EnvSource
from cgp_gym.envs.recorders import unrecorded
from cgp_gym.rollout.trial import Trial, play_trial
from cgp_gym.rollout.witness import verdict
from cgp_gym.training.run import Budget, Run

_SCORING_EPISODES = 5


class OtherEnvironmentError(ValueError):
    """The run's scores were earned elsewhere."""


def resume(run: Run, source: EnvSource) -> Budget:
    """The last budget. The check is not paid from it, and leaves a sound run as it is."""
    budget, testimony = run.budget, run.testimony
    if budget is None:
        raise ValueError("A new run needs a budget: learn(total_timesteps) or learn(total_evaluations=n).")
    if comparable_settings(run, source.settings) != run.env:
        raise OtherEnvironmentError(
            f"The run began on {run.env} and cannot be finished on {source.settings}. "
            "Pass the same environment, or give learn a new budget."
        )
    awaits_hearing = testimony.due is not None and budget.left > 0
    if source.settings == run.env and (awaits_hearing or not run.can_go_stale(source)):
        return budget
    found = verdict(testimony.witnesses, source.env, run.rules(source)) if testimony.witnesses else None
    if found == "changed" and not testimony.steered:
        raise OtherEnvironmentError(
            "The run's episodes no longer play as they did: the environment, or your features or functions, "
            "have changed, or this machine rounds differently. Nothing was overwritten. Undo the change, or "
            "go on from its programs: give learn a new budget, or the file to start_from in a new folder."
        )
    run.env = source.settings
    if found != "same":
        run.forget_scores()
        if not budget.left:
            _score_champion(run, source)
    return budget


def comparable_settings(run: Run, settings: EnvSettings) -> EnvSettings:
    """`settings`, without the changes by hand if the run has no firm record of those.

    Files without witnesses have none at all, and a callback may be about to make its changes again.
    """
    unsure = run.testimony.steered or (run.has_scores and not run.testimony.witnesses)
    return run.env if unsure and settings.without_changes() == run.env.without_changes() else settings


def _score_champion(run: Run, source: EnvSource) -> None:
    rng, rules = generator(run.seed, 2), run.rules(source)
    trials = [Trial(run.champion.genome, training_seed(rng)) for _ in range(_SCORING_EPISODES)]
    with unrecorded(source.env):
        scores = [play_trial(source.env, rules, trial, None).score for trial in trials]
    run.champion = run.champion._replace(fitness=fmean(scores), episodes=len(scores))
