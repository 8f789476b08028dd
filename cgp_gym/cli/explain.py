"""`cgp-gym explain`."""

import io
from pathlib import Path
from typing import Annotated

from typer import Option

from cgp_gym.basics.files import first_bytes, write_file
from cgp_gym.cli.outputs import check_outputs, refusal, sign
from cgp_gym.cli.programs import EnvId, InputsFrom, ProgramPath, is_text, open_program, source_note


def explain(
    agent: ProgramPath,
    latex: Annotated[bool, Option("--latex", help="Print the formulas as LaTeX.")] = False,
    python: Annotated[Path | None, Option(help="Write the program as a Python module.")] = None,
    graph: Annotated[Path | None, Option(help="Write its graph: .svg, .png, .pdf or .dot.")] = None,
    prune: Annotated[bool, Option("--prune", help="First remove what does not matter, by playing.")] = False,
    save: Annotated[Path | None, Option(help="With --prune: save the pruned agent, as a new file.")] = None,
    front: Annotated[
        Path | None,
        Option(help="Play the best program of each size, and plot their scores: .png, .svg or .pdf."),
    ] = None,
    episodes: Annotated[int, Option(help="With --prune or --front: episodes that judge each program.")] = 10,
    max_steps: Annotated[
        int, Option(help="With --prune or --front: the most steps for each to spend.")
    ] = 500_000,
    env_id: EnvId = None,
    inputs_from: InputsFrom = None,
) -> None:
    """Print a program as formulas, and export it."""
    from cgp_gym.agent import CGPAgent
    from cgp_gym.basics.scores import number
    from cgp_gym.explain import render_graph
    from cgp_gym.explain.front_plot import check_plot, plot_front
    from cgp_gym.training.storage import save_path

    if save is not None and not prune:
        raise ValueError("--save writes the pruned agent. Add --prune.")
    save = None if save is None else save_path(save)
    check_outputs(agent, python=python, graph=graph, save=save, front=front)
    if front is not None:
        check_plot(front)
    loaded = (
        open_program(agent, env_id, inputs_from) if save is None or is_text(agent) else CGPAgent.load(agent)
    )
    smaller = [] if front is None else loaded.front(episodes=episodes, max_steps=max_steps)
    for one in smaller:
        print("%" if latex else "#", f"The best of {one.active_nodes} node(s) scores {number(one.fitness)}.")
    if front is not None:
        plot_front([(one.active_nodes, one.fitness) for one in smaller], loaded.active_nodes, front)
        sign(front)
    if prune:
        loaded = loaded.prune(episodes=episodes, max_steps=max_steps, verbose=0)
        print("%" if latex else "#", loaded.pruning)
    print(loaded.explain(latex=latex))
    if not latex and not is_text(agent):
        print(source_note(agent))
    if save is not None:
        loaded.save(pruned := io.BytesIO())
        # The same command again makes the same file.
        if first_bytes(save, pruned.tell() + 1) not in (b"", pruned.getvalue()):
            raise refusal("save", save, "holds something else")
        write_file(save, pruned.getvalue())
    if python is not None:
        write_file(python, loaded.to_python())
    if graph is not None:
        render_graph(loaded.to_dot(), graph)
        sign(graph)
