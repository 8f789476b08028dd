"""The programs that a run may try. This is all that a strategy knows of the task."""

from functools import lru_cache, partial
from random import Random

from numpy.typing import ArrayLike

from cgp_gym.basics.arrays import Floats, Rows
from cgp_gym.program.actions import Behaviour, Choices, Joystick
from cgp_gym.program.genome import MAX_NODES, Genome, compact, constants_of, with_constants
from cgp_gym.program.kind import USUAL_MAX_ACTIVE
from cgp_gym.program.wiring import Wiring
from cgp_gym.search import edits, rules, widening
from cgp_gym.search.draft import Draft
from cgp_gym.search.genes import Genes

_ANOTHER_EDIT, _BORROWED, _FREE_EDIT = 0.25, 0.1, 0.06


class ProgramSpace:
    """Makes and varies programs. Each is an immutable `Genome`, which a strategy may keep in its state.

    Attributes:
        settings: The user's `ScalarProgram` or `MixedProgram`.
        input_names: The columns of an outcome's `inputs`.
        can_replay: Whether outcomes can hold inputs, for `outputs` and `behaviour`.
        max_active: The user's limit on active nodes, or the default for this task.
        can_tune: Whether inputs are plain numbers, on which linear terms are worth tuning.
        has_rules: Whether `rule` and `revised` apply, which takes a joystick and the usual functions.
    """

    def __init__(self, wiring: Wiring) -> None:
        self.wiring, self.settings, self.genes = wiring, wiring.kind, Genes(wiring)
        self.input_names, self.can_replay = wiring.senses.names, wiring.kind.replays
        self._edits = [edit for edit in edits.EDITS.values() if edit.suits(self.genes)]
        self._revisions = [edit for edit in edits.REVISIONS.values() if edit.suits(self.genes)]
        self.has_rules = (
            self.can_replay
            and isinstance(wiring.actions, Joystick)
            and {*self.genes.functions} >= rules.FUNCTIONS
        )
        # The loop asks for the same standings after every batch.
        self._compact = lru_cache(64)(partial(compact, functions=wiring.functions))
        actions = wiring.actions
        is_control = self.can_replay and not isinstance(actions, Joystick)
        is_control = is_control and not any(one.thing for one in wiring.senses.inputs)
        self.can_tune = is_control and widening.suits(self.genes)
        self.actions_at_once = len(actions.sizes if isinstance(actions, Choices) else actions.names)
        limit = min(10 + 8 * len(actions.names), MAX_NODES // 2) if is_control else USUAL_MAX_ACTIVE
        self.max_active = wiring.kind.max_active or limit

    def compact(self, genome: Genome) -> Genome:
        """The same program with only its active nodes."""
        return self._compact(genome)

    def sketch(self, rng: Random, rows: Rows | None = None, branching: float = 0.25) -> Genome:
        """A small random program. `branching` is the chance that it treats two situations differently."""
        draft = Draft(Genome((), ()), self.genes, rng, rows)
        edits.sketch(draft, branching)
        return draft.finished()

    def edited(self, genome: Genome, rng: Random, rows: Rows | None = None) -> Genome:
        """The program after one edit, or now and then a few. Recorded inputs suggest thresholds."""
        draft = Draft(genome, self.genes, rng, rows)
        while True:
            rng.choices(self._edits, [edit.weight for edit in self._edits])[0].apply(draft)
            if not draft.chance(_ANOTHER_EDIT):
                return draft.finished()

    def rule(self, rng: Random, rows: Rows | None = None) -> Genome:
        """A random program with a move for each stick, a trigger for the button, and perhaps a reflex."""
        draft = Draft(Genome((), ()), self.genes, rng, rows)
        rules.new_rule(draft)
        return draft.finished()

    def revised(self, genome: Genome, donor: Genome, rng: Random, rows: Rows | None = None) -> Genome:
        """Like `edited`, mostly with edits that keep a rule's shape. It may take an output from the donor."""
        draft = Draft(genome, self.genes, rng, rows)
        while True:
            if draft.chance(_BORROWED):
                edits.graft(draft, donor, whole=True)
            else:
                table = self._edits if draft.chance(_FREE_EDIT) else self._revisions
                rng.choices(table, [edit.weight for edit in table])[0].apply(draft)
            if not draft.chance(_ANOTHER_EDIT):
                return draft.finished()

    def crossed(self, genome: Genome, donor: Genome, rng: Random) -> Genome:
        """The program with a part of the donor in the place of one of its own."""
        draft = Draft(genome, self.genes, rng)
        edits.graft(draft, donor)
        return draft.finished()

    def shortened(self, genome: Genome, rng: Random) -> Genome:
        """The program with one random node skipped, which may or may not change what it does."""
        draft = Draft(genome, self.genes, rng)
        edits.bypass(draft)
        return draft.finished()

    def constants(self, genome: Genome) -> Floats:
        """The program's constants as a vector."""
        return constants_of(genome, self.wiring.functions)

    def with_constants(self, genome: Genome, constants: ArrayLike) -> Genome:
        """The program with these constants, at full precision. Periods and times become whole steps."""
        return with_constants(genome, constants, self.wiring.functions)

    def outputs(self, genome: Genome, inputs: Rows) -> Floats:
        """The program's outputs at each row of recorded inputs. It costs no environment steps."""
        return self.wiring.replay(genome, inputs)

    def behaviour(self, genome: Genome, inputs: Rows) -> Behaviour:
        """The same as rows of whole numbers, which differ where the actions do."""
        return self.wiring.actions.behaviour(self.outputs(genome, inputs))
