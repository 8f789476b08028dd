"""The programs that a run may try. This is all that a strategy knows of the task."""

from random import Random

from cgp_gym.basics.arrays import Rows
from cgp_gym.paper.point import PointMutation
from cgp_gym.perception.observed import ScalarInputs
from cgp_gym.program.actions import Behaviour
from cgp_gym.program.genome import Genome, compact
from cgp_gym.program.player import Wiring
from cgp_gym.program.scalar import ScalarMachine
from cgp_gym.program.settings import ProgramSettings
from cgp_gym.search.edits import Draft
from cgp_gym.search.genes import Genes


class ProgramSpace:
    def __init__(self, settings: ProgramSettings, wiring: Wiring) -> None:
        self.settings, self.wiring = settings, wiring
        self._genes = Genes(settings, wiring)
        self.point = PointMutation(settings, self._genes)
        # Whole screens are too large to keep, so mixed-type programs are not replayed.
        self.can_replay = isinstance(wiring.inputs, ScalarInputs)

    def compact(self, genome: Genome) -> Genome:
        return compact(genome, self.wiring.functions)

    def sketch(self, rng: Random, rows: Rows | None = None, branching: float = 0.25) -> Genome:
        """A small random program. `branching` is the chance that it treats two situations differently."""
        draft = self._draft(Genome((), ()), rng, rows)
        draft.sketch(branching)
        return draft.finished()

    def edited(self, genome: Genome, rng: Random, rows: Rows | None = None) -> Genome:
        """A compact genome after one edit, or now and then a few. Recorded inputs suggest thresholds."""
        draft = self._draft(genome, rng, rows)
        draft.edit()
        while rng.random() < 0.25:
            draft.edit()
        return draft.finished()

    def crossed(self, genome: Genome, donor: Genome, rng: Random) -> Genome:
        draft = self._draft(genome, rng)
        draft.graft(donor)
        return draft.finished()

    def shortened(self, genome: Genome, rng: Random) -> Genome:
        """The genome with one random node skipped, which may or may not change what it does."""
        draft = self._draft(genome, rng)
        draft.bypass()
        return draft.finished()

    def behaviour(self, genome: Genome, inputs: Rows) -> Behaviour:
        """What a compact scalar genome would do at each row of recorded inputs. It needs no environment."""
        return self.wiring.actions.behaviour(ScalarMachine(genome, inputs.shape[1]).replay(inputs))

    def _draft(self, genome: Genome, rng: Random, rows: Rows | None = None) -> Draft:
        return Draft(genome, self._genes, rng, self.settings.recurrency, rows)
