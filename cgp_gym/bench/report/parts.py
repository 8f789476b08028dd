"""A piece of a report as data, from which the page and the terminal's table are both made."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rich.box import SIMPLE_HEAD
from rich.table import Table
from rich.text import Text


@dataclass(frozen=True)
class Part:
    """A heading with a note, and under it a table or images by their descriptions.

    The table's first `labels` columns are text, and the rest are figures. `footnotes` follow it.
    """

    title: str
    note: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    labels: int = 1
    images: dict[str, str] = field(default_factory=dict)
    in_terminal: bool = False
    footnotes: Sequence[str] = ()

    def table(self) -> Table:
        table = Table(title=Text(self.title), box=SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for index, title in enumerate(self.header):
            table.add_column(Text(title), justify="left" if index < self.labels else "right", overflow="fold")
        for row in self.rows:
            table.add_row(*map(Text, row))
        return table
