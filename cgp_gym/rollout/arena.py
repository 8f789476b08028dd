"""Playing programs against each other in this process, on new training seeds, with every step counted."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from cgp_gym.basics.seeds import training_seed
from cgp_gym.program.genome import Genome
from cgp_gym.rollout.episode import play
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.referee import Referee
from cgp_gym.rollout.trial import Rules, Trial, play_trial
from cgp_gym.wrappers.stack import Env

Result = tuple[Trial, Outcome]


class Arena:
    """Each method takes `until`, the count of `steps` at which it cuts an episode short and stops."""

    def __init__(self, env: Env, rules: Rules, rng: Random) -> None:
        self._env, self._rules, self.rng = env, rules, rng
        self.steps = self.episodes = 0
        self.capped = False

    def count(self, outcome: Outcome) -> Outcome:
        self.steps += outcome.steps
        self.episodes += 1
        self.capped |= outcome.ending == "capped"
        return outcome

    def play(self, act: Callable[[Any], Any], seed: int, until: int) -> Outcome:
        """An episode of any function from observations to actions. At least one step must be left."""
        cap, referee = self._rules.step_cap, Referee(self._rules.cut_frozen)
        return self.count(play(self._env, act, seed, cap, until - self.steps, referee))

    def trial(self, trial: Trial, until: int) -> Outcome:
        return self.count(play_trial(self._env, self._rules, trial, until - self.steps))

    def on_one_seed(self, genomes: Sequence[Genome], until: int) -> list[Result]:
        """A whole episode of each compact genome, or none if the steps run out first."""
        seed, results = training_seed(self.rng), list[Result]()
        for trial in (Trial(genome, seed) for genome in genomes):
            if self.steps >= until or (outcome := self.trial(trial, until)).ending == "cut":
                return []
            results.append((trial, outcome))
        return results
