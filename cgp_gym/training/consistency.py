"""Checks on a loaded run. Compiled code trusts its indices, so a damaged file must be stopped before it."""

import math
from collections.abc import Iterator

import numpy as np

from cgp_gym.perception.observed import ScalarInputs
from cgp_gym.perception.things import IGNORED, Things
from cgp_gym.program.genome import Genome, used_arguments
from cgp_gym.program.player import Wiring
from cgp_gym.program.scalar import ScalarFunction
from cgp_gym.program.settings import MAX_NODES, ScalarProgram
from cgp_gym.search.racing import Race, Racing
from cgp_gym.training.run import Run


def check_run(run: Run) -> None:
    inputs = run.wiring.inputs
    _require(
        isinstance(run.search, Race) == isinstance(run.strategy, Racing), "the strategy and its state differ"
    )
    _require(
        isinstance(inputs, ScalarInputs) == isinstance(run.program, ScalarProgram),
        "the program's kind is unclear",
    )
    _require(run.budget is None or 0 <= run.budget.spent <= run.budget.total, "the budget is overspent")
    run.observation_space.space()
    run.action_space.space()
    for genome in _genomes(run):
        _check_genome(genome, run.wiring)
    for part in inputs.parts if isinstance(inputs, ScalarInputs) else ():
        if isinstance(part, Things):
            _check_things(part)
    if isinstance(run.search, Race) and (rows := run.search.probe.rows) is not None:
        _require(
            rows.dtype == np.float32 and rows.shape[1:] == (len(inputs.names),), "recorded inputs do not fit"
        )


def _genomes(run: Run) -> Iterator[Genome]:
    search = run.search
    holders = search.pool + search.elders if isinstance(search, Race) else search.population + search.rising
    yield run.champion.genome
    yield from (holder.genome for holder in holders)
    yield from (trial.genome for batch in run.queue for trial in batch)
    yield from [search.first] if search.first else []


def _check_genome(genome: Genome, wiring: Wiring) -> None:
    _require(len(genome.nodes) <= MAX_NODES, "a program is too long")
    _require(len(genome.outputs) == len(wiring.actions.names), "a program has the wrong number of outputs")
    inputs = len(wiring.inputs.names)
    addresses = list(genome.outputs)
    for node in genome.nodes:
        function = wiring.functions.get(node.function)
        _require(function is not None, f"there is no function {node.function!r}")
        is_period = isinstance(function, ScalarFunction) and function.parameter == "period"
        _require(
            math.isfinite(node.parameter) and (node.parameter >= 1 or not is_period),
            "a parameter is out of range",
        )
        # Silent connections can come to life, unless there are no inputs yet for them to name.
        addresses += node.arguments if inputs else used_arguments(node, wiring.functions)
    _require(
        all(-inputs <= address < len(genome.nodes) for address in addresses), "a connection leads nowhere"
    )


def _check_things(things: Things) -> None:
    background = things.background
    _require(
        background.dtype == np.uint8
        and background.ndim == 3
        and background.shape[2] in (1, 3)
        and background.size > 0
        and 0 <= things.top <= things.bottom <= len(background)
        and len(things.things) >= 2
        and all(thing.pixels > 0 for thing in things.things)
        and all(IGNORED <= patch.thing < len(things.things) for patch in things.patches),
        "the description of the screen does not fit together",
    )


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
