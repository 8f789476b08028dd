"""When racing gives its steps to a tuner, and to which. A tuner's programs must then race like any other."""

from collections.abc import Sequence
from statistics import fmean, median

import numpy as np

from cgp_gym.basics.arrays import Rows
from cgp_gym.basics.threads import one_thread
from cgp_gym.rollout.outcome import Outcome
from cgp_gym.rollout.trial import Trial
from cgp_gym.search.race import Race, Stint
from cgp_gym.search.schedule import Schedule
from cgp_gym.search.space import ProgramSpace
from cgp_gym.search.strategy import Situation
from cgp_gym.search.tuner import Tuner, has_few_motors
from cgp_gym.search.widening import blank, can_widen, is_term

# Its share of the steps while racing's own programs are better, and once its own are among the leaders.
_BEHIND, _AHEAD, _LEADERS = 0.65, 0.85, 3
# The shares of the budget before a blank program is tuned, and before a champion.
_WAIT_FOR_BLANK, _WAIT_FOR_CHAMPION = 0.03, 0.35
# The share in which its last programs can prove themselves before the final race.
_MARGIN = 0.03
# A tuner needs this many episodes, if they were cut at this many steps.
_LEAST_EPISODES, _SHORT_EPISODE = 300, 200
# A few motors that cannot fall need long episodes, and with fewer than this many, edits alone do better.
_LEAST_WHOLE_EPISODES = 500
# At these points of its life, one that began blank must have these shares of the champion's gain. One with
# many terms is slow to start, and is spared until the last.
_REVIEWS, _WORTH_GOING_ON = (0.3, 0.6), (0.3, 0.7)
# It starts again if what is left would pay for this many starts.
_START_GENERATIONS, _MOST_STARTS, _LEFT_FOR_A_START = 40, 4, 4.0
_OFFERS, _MANY_TERMS = 30, 24
# Its programs are thinned by these in turn, and the last one by each. The race decides what size pays.
_TOLERANCES = (0.01, 0.04, 0.02, 0.1)


def tuning_trials(race: Race, situation: Situation, schedule: Schedule, final: float) -> list[Trial] | None:
    """The tuner's next generation, no trials while it waits for results, or None on racing's turn."""
    left = schedule.left_before(final + _MARGIN)
    with one_thread():
        stint = race.stint = race.stint or _begin(race, situation.space, schedule, left)
        if stint is None:
            return None
        if any(not trial.member for trial in situation.pending):
            return [] if stint.credit > 0 and left > 0 else None
        if stint.rivals is not None and stint.tuner.generations >= _START_GENERATIONS:
            assert race.probe.rows is not None
            _end_start(stint, situation.space, race.probe.rows, schedule.spent, left)
        tuner, spent = stint.tuner, max(schedule.spent - stint.began, 0)
        tuner.progress = max(tuner.progress, spent / (spent + left) if left > 0 else 1)
        is_over = tuner.is_spent or _is_outrun(race, stint, situation.space)
        if is_over or tuner.progress * _OFFERS >= stint.offered + 1:
            stint.offered = int(tuner.progress * _OFFERS)
            for tolerance in _TOLERANCES if is_over else [_TOLERANCES[stint.offered % len(_TOLERANCES)]]:
                if (genome := tuner.best(situation.space, tolerance)) not in stint.offers:
                    stint.offers.append(genome)
                    race.given.append(genome)
            tuner.remeasure(situation.space)
        if is_over:
            race.stint = None
            return None
        return tuner.ask(situation, race.history.lengths) if stint.credit > 0 else None


def tell_tuner(race: Race, results: Sequence[tuple[Trial, Outcome]], space: ProgramSpace) -> None:
    """Takes any batch: the tuner's own, or racing's, which earns it further steps."""
    if (stint := race.stint) is None:
        return
    steps = sum(outcome.steps for _, outcome in results)
    if not results[0][0].member:
        stint.credit -= steps
        with one_thread():
            stint.tuner.tell([outcome for _, outcome in results], space)
        return
    share = _AHEAD if _is_large(stint) or _leads(race, stint) else _BEHIND
    stint.credit += steps * share / (1 - share)
    stint.scores += [outcome.score for trial, outcome in results if trial.genome in stint.offers[-3:]]


def _begin(race: Race, space: ProgramSpace, schedule: Schedule, left: float) -> Stint | None:
    """Tuners start in turn from a blank program and from the champion, if the budget left pays for one."""
    if not race.pool or race.probe.rows is None or race.given or not race.history.curves:
        return None
    wait = _WAIT_FOR_CHAMPION if race.stints else _WAIT_FOR_BLANK
    length = race.pool[0].length
    needed = _LEAST_EPISODES * schedule.cost_of(min(length, _SHORT_EPISODE))
    if length > _SHORT_EPISODE and len(set(race.history.lengths)) == 1 and has_few_motors(space):
        needed = _LEAST_WHOLE_EPISODES * schedule.cost_of(length)
    if schedule.in_first(wait) or left < needed or len({fmean(one.returns) for one in race.pool}) == 1:
        return None
    champion = race.by_proof(race.pool)[0]
    is_blank = (race.stints + race.was_given) % 2 == 0 or not can_widen(champion.genome)
    race.stints += 1
    genome = blank(space.genes.outputs) if is_blank else champion.genome
    poor = median(curve[-1] for curve in race.history.curves)
    stint = Stint(Tuner.of(genome, space, race.probe.rows), schedule.spent, poor)
    stint.rivals = [] if _seeks_gait(stint, space) else None
    return stint


def _end_start(stint: Stint, space: ProgramSpace, rows: Rows, spent: int, left: float) -> None:
    """A gait is settled early and by luck. So it starts again while steps are plenty, and takes the best."""
    rivals = stint.rivals = [*(stint.rivals or ()), stint.tuner]
    if len(rivals) < _MOST_STARTS and left > _LEFT_FOR_A_START * (spent - stint.began):
        stint.tuner = Tuner.of(blank(space.genes.outputs), space, rows)
        stint.began, stint.offered = spent, 0
    else:
        stint.tuner, stint.rivals = max(rivals, key=lambda tuner: tuner.form), None


def _seeks_gait(stint: Stint, space: ProgramSpace) -> bool:
    return _is_large(stint) and space.actions_at_once > 1


def _is_large(stint: Stint) -> bool:
    """Edits change one thing at a time, so they are left behind where many constants must work together."""
    return stint.tuner.is_blank and sum(map(is_term, stint.tuner.template.nodes)) > _MANY_TERMS


def _leads(race: Race, stint: Stint) -> bool:
    """Whether one of the best is a program of the tuner's, or an edit that keeps most of its constants."""
    constants = [{node.parameter for node in member.genome.nodes} for member in race.pool[:_LEADERS]]
    offers = ({node.parameter for node in offer.nodes} for offer in stint.offers)
    return any(2 * len(offer & own) > len(offer) for offer in offers for own in constants)


def _is_outrun(race: Race, stint: Stint, space: ProgramSpace) -> bool:
    # With many motors racing soon learns to keep still, and a gait takes long to earn more than that.
    if _seeks_gait(stint, space):
        return False
    progress = stint.tuner.progress
    if not stint.tuner.is_blank or progress < _REVIEWS[_is_large(stint)] or not (stint.scores and race.pool):
        return False
    gain = fmean(race.by_proof(race.pool)[0].returns) - stint.poor
    least = float(np.interp(progress, _REVIEWS, _WORTH_GOING_ON)) * gain
    return fmean(stint.scores[-6:]) - stint.poor < least and not _leads(race, stint)
