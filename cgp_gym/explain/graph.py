"""A program's active nodes as a Graphviz graph."""

import os
from pathlib import Path

from cgp_gym.basics.extras import import_viz
from cgp_gym.basics.files import write_file
from cgp_gym.program.genome import Genome, compact, input_address, inputs_read
from cgp_gym.program.wiring import Wiring
from cgp_gym.text.expression import op, written
from cgp_gym.text.names import quoted
from cgp_gym.text.tidy import tidy

_HEAD = """\
digraph program {
  rankdir=LR
  node [fontname=Helvetica, fontsize=11, shape=box, style="rounded,filled", fillcolor="#f3f3f3", height=0.3]
  edge [fontname=Helvetica, fontsize=10, color="#555555", arrowsize=0.7]"""
_INPUT = 'fillcolor="#d6e8fa"'
_OUTPUT = 'fillcolor="#fde3c0"'
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_PICTURES = (".svg", ".png", ".pdf")


def dot_source(wiring: Wiring, genome: Genome) -> str:
    """Inputs are blue and outputs orange. A dashed edge carries the previous step's value."""
    genome = compact(genome, wiring.functions)
    senses, outputs, lines = wiring.senses, list(map(quoted, wiring.output_labels)), []
    for index in inputs_read(genome, wiring.functions):
        one = senses.inputs[index]
        scaled = tidy(op("/", op("-", quoted(senses.labels[index]), one.centre), one.scale))
        lines.append(f"input{index} [{_label(written(scaled, {}))}, {_INPUT}]")
    for index, node in enumerate(genome.nodes):
        formula, connections = wiring.kind.node_formula(node)
        lines.append(f"node{index} [{_label(written(tidy(formula), {}))}]")
        for letter, address in connections.items():
            style = [_label(letter)] * (len(connections) > 1) + ["style=dashed"] * (address >= index)
            lines.append(f"{_id(address)} -> node{index}" + (f" [{', '.join(style)}]" if style else ""))
    for index, (address, (centre, gain)) in enumerate(zip(genome.outputs, wiring.actions.units, strict=True)):
        scaled = written(tidy(op("+", op("*", gain, "a"), centre)), {})
        name = outputs[index] + f" = {scaled}" * (scaled != "a")
        lines += [f"output{index} [{_label(name)}, {_OUTPUT}]", f"{_id(address)} -> output{index}"]
    lines.append(f"{{rank=sink; {' '.join(f'output{index}' for index in range(len(outputs)))}}}")
    return "\n  ".join([_HEAD, *lines]) + "\n}\n"


def _id(address: int) -> str:
    return f"node{address}" if address >= 0 else f"input{input_address(address)}"


def _label(text: str) -> str:
    return f'label="{text.translate(_ESCAPES)}"'


def picture(dot: str, file_format: str) -> bytes:
    graphviz = import_viz("graphviz", "Drawing a graph")
    try:
        return bytes(graphviz.pipe("dot", file_format, dot.encode()))
    except graphviz.ExecutableNotFound as error:
        raise OSError(
            "Drawing a graph needs Graphviz's dot program, which is not on the PATH. Install it from "
            "https://graphviz.org/download, or write a .dot file instead."
        ) from error


def render_graph(dot: str, path: str | os.PathLike[str]) -> None:
    """Writes the result of `to_dot` as .svg, .png or .pdf, or as it is to .dot."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in (*_PICTURES, ".dot"):
        raise ValueError(f"A graph's file must end in {', '.join(_PICTURES)} or .dot, but got {str(path)!r}.")
    content = dot.encode() if suffix == ".dot" else picture(dot, suffix[1:])
    write_file(path, content)
