"""How a notebook shows an agent."""

import base64
import html

from cgp_gym.explain.graph import dot_source, picture
from cgp_gym.program.genome import Genome
from cgp_gym.program.player import Wiring
from cgp_gym.text.plain import explain_text


def notebook_views(wiring: Wiring, genome: Genome) -> dict[str, str]:
    """The formulas, and the graph where Graphviz is installed, by MIME type."""
    text = explain_text(wiring, genome)
    try:
        svg = base64.b64encode(picture(dot_source(wiring, genome), "svg")).decode()
        graph = f'<img alt="The graph of the program" src="data:image/svg+xml;base64,{svg}">'
    except (ImportError, OSError) as error:
        graph = f"<p><small>{html.escape(str(error))}</small></p>"
    return {"text/plain": text, "text/html": f"<pre>{html.escape(text)}</pre>\n{graph}"}
