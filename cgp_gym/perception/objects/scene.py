"""What screens and grids share: the inputs, text, export and markers that follow from a cast of things."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from cgp_gym.basics.arrays import Floats
from cgp_gym.perception.interface import Input, Mark, Path, Perception, Reader
from cgp_gym.perception.objects.boxes import Boxes
from cgp_gym.perception.objects.cast import Cast, require
from cgp_gym.perception.objects.measures import MEASURES, WIDTH, measure_things, measure_things_compiled
from cgp_gym.text.module import Module

_X, _Y, _SIZE = (list(MEASURES).index(name) for name in ("x", "y", "size"))


@dataclass(frozen=True, eq=False)
class Scene(Perception):
    """A subclass finds objects and labels them. `labels` gives each label's place among the cast's kinds."""

    # How many of its picture's pixels make one unit of its objects' boxes.
    zoom: ClassVar[int] = 1

    path: Path
    cast: Cast
    labels: tuple[int, ...]

    def __post_init__(self) -> None:
        require(bool(self.labels) and all(0 <= thing < len(self.cast.kinds) for thing in self.labels))

    @abstractmethod
    def finder(self) -> Callable[[Any, Floats], Boxes]:
        """What finds the objects, keyed by kind, in an observation. It may read the memory."""

    @abstractmethod
    def export_finder(self, module: Module, observed: str, memory: str) -> Sequence[str]:
        """The same as any statements and then an expression."""

    @property
    def inputs(self) -> list[Input]:
        return self.cast.inputs

    @property
    def memory(self) -> int:
        return self.cast.memory

    def recast(self, cast: Cast, places: Sequence[int]) -> Self:
        """With another cast, in which each kind of this one has the given place."""
        return replace(self, cast=cast, labels=tuple(places[thing] for thing in self.labels))

    def reader(self) -> Reader:
        find, first = self.finder(), len(self.inputs)
        things, pools, layout, maze = self.cast.arguments.values()
        return lambda observed, values: measure_things_compiled(
            find(observed, values[first:]), things, pools, layout, maze, values
        )

    def export(self, module: Module, observed: str, read: Sequence[int]) -> list[str]:
        function, seen = module.carry(measure_things), f"self.{module.name('seen')}"
        *lines, found = self.export_finder(module, observed, f"{seen}[{len(self.inputs)}:]")
        arguments = ", ".join(module.array(*each) for each in self.cast.arguments.items())
        objects = module.name("objects")
        module.reset.append(f"{seen} = np.zeros({len(self.inputs) + self.memory})")
        module.act += [*lines, f"{objects} = {found}", f"{function}({objects}, {arguments}, {seen})"]
        return [f"float({seen}[{index}])" for index in read]

    def notes(self, read: Sequence[int]) -> Iterator[str]:
        things = dict.fromkeys(str(self.inputs[index].thing) for index in read)
        yield f"Things: {'; '.join(f'{thing} {self.cast.meaning(thing)}' for thing in things)}."
        used = [one for name, one in MEASURES.items() if any(self.inputs[i].measure == name for i in read)]
        notes = list(dict.fromkeys(measure.meaning for measure in used))
        if any(measure.axis is not None for measure in used):
            notes.append("right and down are positive")
        if any(measure.is_length for measure in used):
            notes.append("a length of 1 is half the screen's width")
        yield f"Units: {'; '.join(notes)}."

    def marks(self, values: Floats, read: Sequence[int]) -> list[Mark]:
        (rows, columns), names = self.cast.shape, list(self.cast.members)
        table = values[: len(self.inputs)].reshape(-1, WIDTH)
        places = [
            (self.zoom * ((x + 1) * columns + 1) / 2 - 0.5, self.zoom * (y * columns + rows + 1) / 2 - 0.5)
            for x, y in table[:, [_X, _Y]].tolist()
        ]
        relative = {i // WIDTH for i in read if not MEASURES[str(self.inputs[i].measure)].for_player}
        shown = {index // WIDTH for index in read} | ({0} if relative else set())
        return [
            Mark(
                names[thing],
                places[thing],
                bool(table[thing, _SIZE]),
                places[0] if thing in relative else None,
            )
            for thing in sorted(shown)
            if thing == 0 or table[thing, _SIZE]
        ]
