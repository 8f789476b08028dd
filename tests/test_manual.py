"""The manual lists all that is public, and its links lead somewhere."""

import inspect
import re
from pathlib import Path

import pytest
from typer.main import get_command

import cgp_gym
from cgp_gym import CGPAgent, bench, wrappers
from cgp_gym.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# `kind` only tags a record in saved files, and the runner alone builds a Task.
UNLISTED = {"self", "kind"}
NOT_BUILT_BY_USERS = (bench.Task, cgp_gym.Strategy, cgp_gym.Sight)


def row(name):
    """The first cell of the reference's row for that name."""
    cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/api.md").read_text(encoding="utf-8"), re.MULTILINE)
    found = [cell for cell in cells if re.match(rf"(`[\w.]+`, )*`{re.escape(name)}[`( ]", cell)]
    assert found, f"docs/api.md has no row for {name}"
    return found[0]


def public():
    for module in (cgp_gym, wrappers, bench):
        yield from ((name, getattr(module, name)) for name in module.__all__)
    agent = CGPAgent("CartPole-v1")
    yield from ((f"agent.{name}", getattr(CGPAgent, name, None)) for name in dir(agent) if name[0] != "_")


def commands(command, name):
    yield name, command
    for word, member in getattr(command, "commands", {}).items():
        yield from commands(member, f"{name} {word}")


def test_the_reference_has_every_name_parameter_and_default():
    for name, value in public():
        cell = row(re.sub(r"^agent\.(load|from_text)$", r"CGPAgent.\1", name))
        is_warning = isinstance(value, type) and issubclass(value, Warning)
        if not callable(value) or is_warning or value in NOT_BUILT_BY_USERS:
            continue
        for word, parameter in inspect.signature(value).parameters.items():
            listed = re.search(rf"[(` *]{word}(?:=([^,)]+))?[,)`]", cell)
            assert listed or word in UNLISTED, f"{name} lacks {word}"
            if listed and listed[1] and isinstance(parameter.default, int | float | str | None):
                assert eval(listed[1]) == parameter.default, f"{name} has another default for {word}"


def test_the_reference_has_every_command_and_flag():
    for name, command in commands(get_command(app), "cgp-gym"):
        flags = {parameter.opts[0] for parameter in command.params if parameter.opts[0].startswith("--")}
        assert flags <= set(re.findall(r"--[\w-]+", row(name))), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_exist(page):
    def prose(path):
        return re.sub(r"```.*?```", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)

    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], link


def test_the_readme_links_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
