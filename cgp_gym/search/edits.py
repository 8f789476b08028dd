"""Racing's genomes: rows of active nodes only, which start small and change one meaningful edit at a time."""

import math
from random import Random

from cgp_gym.basics.arrays import Rows
from cgp_gym.program.genome import Genome, Node, compact, input_address, reachable
from cgp_gym.search.genes import Genes


class Draft:
    """A genome being edited. New nodes get new addresses, and `order` says where in the row they stand."""

    def __init__(
        self, genome: Genome, genes: Genes, rng: Random, recurrency: float, rows: Rows | None
    ) -> None:
        self.nodes, self.outputs = list(genome.nodes), list(genome.outputs)
        self.order = list(range(len(self.nodes)))
        self._genes, self._rng, self._recurrency, self._rows = genes, rng, recurrency, rows
        # The output being worked on, and the node before which new ones go (None for the end of the row).
        self._output = 0
        self._before: int | None = None

    def finished(self) -> Genome:
        position = {address: place for place, address in enumerate(self.order)}
        nodes = (self.nodes[address].readdressed(lambda a: position.get(a, a)) for address in self.order)
        return compact(
            Genome(tuple(nodes), tuple(position.get(a, a) for a in self.outputs)), self._genes.table
        )

    def sketch(self, branching: float) -> None:
        """Gives a few outputs a small formula each, and the rest one shared constant."""
        genes, rng = self._genes, self._rng
        count = min(genes.outputs, 3 if genes.joystick else rng.choice((1, 1, 1, 1, 2, 3)))
        driven = rng.sample(range(genes.outputs), count)
        if genes.is_three_way and rng.random() < 0.6:
            # Against idle outputs this picks the first action or the last, which are often opposites.
            driven = [genes.outputs - 1]
        idle = self._place(Node("constant", _SILENT, 0.0)) if "constant" in genes.functions else None
        self.outputs = [0] * genes.outputs
        for self._output in range(genes.outputs):
            self.outputs[self._output] = self._formula() if self._output in driven or idle is None else idle
        if genes.can_react and rng.random() < 0.3:
            self._react()
        # Where actions are continuous, one linear formula is soon exhausted.
        elif rng.random() < (min(0.8, 4 * branching) if genes.is_continuous else branching):
            self._branch()

    def edit(self) -> None:
        if self._genes.can_react and self._rng.random() < 0.12:
            return self._react()
        edits = (
            self._nudge,
            self._insert,
            self._rewire,
            self._replace_function,
            self._regrow,
            self.bypass,
            self._branch,
        )
        self._rng.choices(edits, (24, 22, 14, 5, 10, 5, 20))[0]()

    def graft(self, donor: Genome) -> None:
        """Subgraph crossover: a connection now reads a copy of part of the donor."""
        link = self._pick_link()
        if self._rng.random() < 0.6:
            link, self._before = None, None
            root = donor.outputs[self._output]
        else:
            root = self._rng.choice(sorted(reachable(donor, donor.outputs, self._genes.table)))
        taken = sorted(a for a in reachable(donor, [root], self._genes.table) if a >= 0)
        moved = {old: len(self.nodes) + k for k, old in enumerate(taken)}
        for old in taken:
            self._place(donor.nodes[old].readdressed(lambda a: moved.get(a, min(a, -1))))
        self._connect(link, moved.get(root, root))

    def bypass(self) -> None:
        """Skips a node: what read it reads one of its arguments."""
        link = self._pick_link()
        source = self._source(link)
        if source >= 0 and (arity := self._genes.arity(self.nodes[source].function)):
            self._connect(link, self._rng.choice(self.nodes[source].arguments[:arity]))

    def _react(self) -> None:
        """Heads for one thing or away from it along every axis: always, or only while it is close."""
        distance, offsets = self._genes.encounter(self._rng)
        flee, always = self._rng.random() < 0.5, self._rng.random() < 0.25
        width, self._before = self._parameter("guard", distance), None
        for output, offset in offsets.items():
            # Fleeing is most urgent at an offset near 0, which a plain negation would leave in the dead zone.
            move = self._place(Node("scale", (offset, offset, offset), -8.0)) if flee else offset
            guarded = Node("guard", (distance, move, self.outputs[output]), width)
            self.outputs[output] = move if always else self._place(guarded)

    def _parameter(self, function: str, argument: int) -> float:
        """A random parameter. A threshold on an input is often a value that the input really took."""
        is_threshold = self._genes.kind(function) in ("level", "width") and argument < 0
        if is_threshold and self._rows is not None and self._rng.random() < 0.6:
            seen = float(self._rng.choice(self._rows[:, input_address(argument)]))
            if math.isfinite(seen):
                return self._genes.tidy(function, seen)
        return self._genes.parameter(self._rng, function)

    def _nudge(self) -> None:
        tunable = [a for a in self.order if self._genes.kind(self.nodes[a].function) != "none"]
        if not tunable:
            return self._insert()
        address = self._rng.choice(tunable)
        function, arguments, old = self.nodes[address]
        redraw = self._rng.random() < 0.2
        new = (
            self._genes.parameter(self._rng, function)
            if redraw
            else self._genes.nudged(self._rng, function, old)
        )
        self.nodes[address] = Node(function, arguments, new)

    def _insert(self) -> None:
        """Puts a new node into a connection, so that the old value still has a say."""
        link = self._pick_link()
        source = self._source(link)
        if self._genes.is_controller and self._rng.random() < 0.1:
            bias = self._genes.tidy("shift", self._rng.choice((-1, 1)) * 0.01 * 40 ** self._rng.random())
            return self._connect(link, self._place(Node("shift", (source, source, source), bias)))
        if "blend" in self._genes.functions and self._rng.random() < (0.15 if self._genes.joystick else 0.5):
            # A faint second term refines a formula that works, where a strong one would replace it.
            weight = self._genes.tidy("blend", self._rng.choice((-1, 1)) * 0.02 * 25 ** self._rng.random())
            return self._connect(link, self._place(Node("blend", (source, self._operand(), source), weight)))
        self._connect(link, self._new_node(source))

    def _branch(self) -> None:
        """Keeps an output's formula for some situations, and gives it another for the rest."""
        self._output, self._before = self._pick_output(), None
        main = self.outputs[self._output]
        draw = self._rng.random() if self._genes.is_controller else 1.0
        if draw >= (0.55 if self._genes.is_continuous else 0.1):
            self.outputs[self._output] = self._new_node(main, least_arity=3)
            return
        # The formula turns round where an input changes sign, smoothly or at once.
        test = self._genes.likely_test(self._rng)
        if draw < 0.2:
            node = Node("multiply", (main, test, main), 0.0)
        else:
            above, below = self._rng.sample([main, self._negated(main)], 2)
            node = Node("switch", (test, above, below), 0.0)
        self.outputs[self._output] = self._place(node)

    def _rewire(self) -> None:
        link = self._pick_link()
        source = self._source(link)
        related = source < 0 and self._rng.random() < 0.5
        self._connect(link, self._genes.related_input(self._rng, source) if related else self._operand())

    def _replace_function(self) -> None:
        link = self._pick_link()
        source = self._source(link)
        if source < 0:
            return self._connect(link, self._new_node(source))
        old, self._before = self.nodes[source], source
        function = self._genes.popular_function(self._rng)
        kept = old.arguments[: self._genes.arity(old.function)]
        a, b, c, *_ = (*kept, *(self._operand() for _ in range(3)))
        alike = self._genes.kind(function) == self._genes.kind(old.function)
        parameter = old.parameter if alike else self._genes.parameter(self._rng, function)
        self.nodes[source] = Node(function, (a, b, c), parameter)

    def _regrow(self) -> None:
        self._output, self._before = self._pick_output(), None
        self.outputs[self._output] = self._formula()

    def _formula(self) -> int:
        """A new formula of up to a few nodes for the current output."""
        if self._rng.random() < self._genes.blind_share(self._output):
            return self._blind_node()
        address = self._genes.likely_input(self._rng, self._output)
        if self._genes.is_controller and self._rng.random() < 0.75:
            return self._weighted_sum(address)
        while self._rng.random() < (0.7 if address < 0 else 0.35):
            address = self._new_node(address)
        return address

    def _weighted_sum(self, first: int) -> int:
        """The classic controller: one input or a few, with random weights."""
        genes, rng = self._genes, self._rng
        total = first
        drawn = [genes.likely_input(rng, self._output) for _ in range(rng.choice((0, 2, 3, 4, 6)))]
        for address in dict.fromkeys(a for a in drawn if a != first):
            total = self._place(Node("blend", (total, address, first), genes.parameter(rng, "blend")))
        sign = rng.choice((-1, 1))
        if genes.is_continuous:
            # A gain above 1 lets the action reach its bounds.
            return self._place(
                Node("scale", (total, total, total), genes.tidy("scale", sign * 10 ** rng.random()))
            )
        return total if sign > 0 else self._negated(total)

    def _negated(self, address: int) -> int:
        return self._place(Node("negate", (address, address, address), 0.0))

    def _new_node(self, main: int, least_arity: int = 1) -> int:
        """A random node that reads `main`."""
        function = self._genes.popular_function(self._rng, least_arity)
        arity = self._genes.arity(function)
        if arity == 3:
            # The first argument decides between the old value and something else.
            test = self._genes.likely_test(self._rng) if self._rng.random() < 0.75 else self._operand()
            options = [main, self._alternative(main, test)]
            self._rng.shuffle(options)
            arguments = (test, options[0], options[1])
        else:
            arguments = (main, self._operand() if arity == 2 else _SILENT[1], _SILENT[2])
        return self._place(Node(function, arguments, self._parameter(function, arguments[0])))

    def _alternative(self, main: int, test: int) -> int:
        draw = self._rng.random()
        if draw > 0.55 or "negate" not in self._genes.functions:
            return self._operand()
        if draw < 0.25 or test >= 0:
            return self._negated(main)
        # React to the thing that was tested, by heading for it or away from it.
        reaction = self._genes.input_of_group(self._rng, test, self._output)
        return reaction if draw < 0.4 else self._negated(reaction)

    def _operand(self) -> int:
        draw = self._rng.random()
        earlier = self.order[: self._place_index()]
        if draw < self._recurrency / 5 and self.order:
            return self._rng.choice(self.order)
        if draw < 0.12 and earlier:
            return self._rng.choice(earlier)
        if draw > 1 - self._genes.blind_share(self._output) * 0.7:
            return self._blind_node()
        address = self._genes.likely_input(self._rng, self._output)
        return self._new_node(address) if self._rng.random() < 0.15 else address

    def _blind_node(self) -> int:
        # Most games want their button tapped as fast as it goes, or else held.
        if self._genes.is_button(self._output) and self._rng.random() < 0.6:
            function = self._rng.choice(("wave", "wave", "constant"))
            if function in self._genes.functions:
                return self._place(Node(function, _SILENT, 1.0))
        function = self._genes.popular_function(self._rng, most_arity=0)
        return self._place(Node(function, _SILENT, self._genes.parameter(self._rng, function)))

    def _place_index(self) -> int:
        return len(self.order) if self._before is None else self.order.index(self._before)

    def _place(self, node: Node) -> int:
        self.order.insert(self._place_index(), len(self.nodes))
        self.nodes.append(node)
        return len(self.nodes) - 1

    def _pick_output(self) -> int:
        """Outputs that read something have more to gain from an edit than constants and rhythms do."""
        idle = 0.4 if self._genes.joystick else 0.05 if self._genes.is_three_way else 0.15
        weights = [1.0 if a < 0 or self._genes.arity(self.nodes[a].function) else idle for a in self.outputs]
        return self._rng.choices(range(len(weights)), weights)[0]

    def _pick_link(self) -> tuple[int, int] | None:
        """Picks an output, then a connection that feeds it: (node, argument), or None for its own."""
        self._output = self._pick_output()
        genome = Genome(tuple(self.nodes), ())
        feeding = sorted(
            a for a in reachable(genome, [self.outputs[self._output]], self._genes.table) if a >= 0
        )
        links = [(a, k) for a in feeding for k in range(self._genes.arity(self.nodes[a].function))]
        link = self._rng.choice([None, None, *links])
        self._before = link[0] if link else None
        return link

    def _source(self, link: tuple[int, int] | None) -> int:
        return self.outputs[self._output] if link is None else self.nodes[link[0]].arguments[link[1]]

    def _connect(self, link: tuple[int, int] | None, source: int) -> None:
        if link is None:
            self.outputs[self._output] = source
            return
        function, arguments, parameter = self.nodes[link[0]]
        a, b, c = (source if k == link[1] else old for k, old in enumerate(arguments))
        self.nodes[link[0]] = Node(function, (a, b, c), parameter)


_SILENT = (input_address(0),) * 3
