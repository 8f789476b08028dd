"""Choosing seeds. Where episodes start differently, the start is much of the luck, so rivals share theirs."""

from collections import Counter

from cgp_gym.basics.seeds import training_seed
from cgp_gym.search.pool import Member
from cgp_gym.search.strategy import Situation

# Later episodes take new seeds, or the pool would come to fit the few old ones.
_SHARED_EPISODES = 4


class Seeds:
    """The seeds for one batch. Without `paired`, each is new and used once."""

    def __init__(self, pool: list[Member], situation: Situation, paired: bool) -> None:
        self._rng, self._paired = situation.rng, paired
        self._played = Counter(seed for member in pool for seed in member.curve_seeds)
        self._planned = {(trial.member, trial.seed) for trial in situation.pending}
        self._new: list[int] = []

    def for_member(self, member: Member, new_only: bool) -> int:
        """The seed that most rivals have played and it has not, or a new one that this batch shares."""
        if not self._paired:
            return training_seed(self._rng)
        self._new.append(training_seed(self._rng))
        sharing = not new_only and len(member.seeds) < _SHARED_EPISODES
        known = [seed for seed, count in self._played.most_common() if count > 1] if sharing else []
        seed = next(
            seed
            for seed in known + self._new
            if seed not in member.seeds and (member.number, seed) not in self._planned
        )
        self._planned.add((member.number, seed))
        return seed

    def for_newcomer(self) -> int:
        if not self._paired or not self._played:
            return training_seed(self._rng)
        common = [seed for seed, count in self._played.items() if count > 2]
        return self._rng.choice(common) if common else self._played.most_common(1)[0][0]
