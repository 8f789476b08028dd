"""Reading, pruning, exporting and watching programs. The `[viz]` extra is imported only where it is used."""

from cgp_gym.explain.export import python_source
from cgp_gym.explain.graph import dot_source, render_graph
from cgp_gym.explain.notebook import notebook_views
from cgp_gym.text.latex import explain_latex
from cgp_gym.text.plain import explain_text

__all__ = ["dot_source", "explain_latex", "explain_text", "notebook_views", "python_source", "render_graph"]
