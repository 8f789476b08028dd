"""Pruning, drawing and watching programs. The `[viz]` extra is imported only where it is used."""

from cgp_gym.explain.graph import render_graph

__all__ = ["render_graph"]
