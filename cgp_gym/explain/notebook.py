"""How a notebook shows an agent."""

import base64
import html

from cgp_gym.explain.graph import picture


def notebook_views(text: str, dot: str) -> dict[str, str]:
    """The formulas, and the graph where Graphviz is installed, by MIME type."""
    try:
        svg = base64.b64encode(picture(dot, "svg")).decode()
        graph = f'<img alt="The graph of the program" src="data:image/svg+xml;base64,{svg}">'
    except (ImportError, OSError) as error:
        graph = f"<p><small>{html.escape(str(error))}</small></p>"
    return {"text/plain": text, "text/html": f"<pre>{html.escape(text)}</pre>\n{graph}"}
