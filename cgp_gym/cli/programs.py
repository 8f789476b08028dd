"""Opening the program that a command is given: a saved agent, or a text file."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cgp_gym.basics.files import first_bytes
from cgp_gym.cli.outputs import EXPORTED_MODULE

if TYPE_CHECKING:
    from cgp_gym.agent import CGPAgent
    from cgp_gym.envs import EnvLike

ProgramPath = Annotated[Path, Argument(help="A saved agent, or a program as text.", show_default=False)]
EnvId = Annotated[str | None, Option("--env", help="For a text file: the id of the environment.")]
InputsFrom = Annotated[
    Path | None, Option(help="For a text file: a saved agent whose inputs and environment it uses.")
]
_SOURCE = "# Inputs from: "


def source_note(agent: Path) -> str:
    """The comment by which a printed program finds its agent again. Many runs have an agent.zip."""
    return f"{_SOURCE}{' '.join(str(agent.expanduser().resolve()).splitlines())}"


def is_text(path: Path) -> bool:
    return path.expanduser().is_file() and path.suffix.lower() != ".zip" and first_bytes(path, 2) != b"PK"


def open_program(path: Path, env: "EnvLike | None", inputs_from: Path | None) -> "CGPAgent":
    from cgp_gym.agent import CGPAgent

    if not is_text(path):
        if isinstance(env, str) or inputs_from is not None:
            raise ValueError(
                f"--env and --inputs-from are for a text file, and {path} is none. Leave them out."
            )
        return CGPAgent._to_play(path)
    if first_bytes(path, len(EXPORTED_MODULE)) == EXPORTED_MODULE:
        raise ValueError(f"{path} is an exported module. Score it in Python, with evaluate(Policy(), env).")
    text = _read(path)
    if inputs_from is None and (noted := re.search(f"^{_SOURCE}(.+)", text, re.MULTILINE)):
        place = path.expanduser().parent / Path(noted[1].strip()).expanduser()
        if place.is_file() or Path(f"{place}.zip").is_file():
            inputs_from = place
        elif not isinstance(env, str):
            raise ValueError(
                f"{path} takes its inputs from {place}, which is not there. Add --inputs-from with that "
                f"saved agent. To do without it, delete the line that starts {_SOURCE.strip()!r}."
            )
    if inputs_from is None and env is None:
        raise ValueError(
            f"{path} is a program's text, which does not say what it plays. Add --env with an id, "
            "or --inputs-from with the saved agent that printed it."
        )
    agent = None if inputs_from is None else CGPAgent._to_play(inputs_from)
    try:
        if agent is None:
            assert env is not None
            # A fixed seed gives the things on a screen the same names every time.
            return CGPAgent.from_text(text, env, seed=0)
        agent = agent.rewritten(text)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return agent if env is None else CGPAgent(env, start_from=agent, seed=0)


def _read(path: Path) -> str:
    from cgp_gym.text.parsing import MAX_CHARACTERS

    try:
        with path.expanduser().open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is neither a saved agent nor UTF-8 text. Save it as UTF-8.") from None
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"{path} is longer than a program's limit of {MAX_CHARACTERS:,} characters.")
    return text
