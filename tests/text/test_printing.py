import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from cgp_gym import CGPAgent
from cgp_gym.explain import render_graph
from cgp_gym.explain.graph import dot_source
from cgp_gym.program.genome import Genome, Node
from cgp_gym.program.listing import listing_of
from cgp_gym.text.plain import plain_text

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ODD = ('say "hi"\n', "a\\N{b}", "<b>&amp;", "50%_$")
ALL_FOUR = [("add", 0, -1, -2), ("add", 0, -3, -4), ("add", 0, 0, 1)]


def explain_text(wiring, genome):
    return plain_text(listing_of(wiring, genome))


def formulas(agent):
    return agent.explain().split("\n\n")[0].splitlines()


def test_a_whole_explanation(cartpole):
    assert cartpole([("blend", -2, "angle", "spin"), ("shift", -0.5, 0)], 1).explain().splitlines() == [
        "action_1 = 5 * angle - 2 * spin + 0.5",
        "",
        "# Reads: angle, spin.",
        "# Action: 1 if action_1 is above 0, otherwise 0.",
    ]


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ([("constant", 2), ("scale", 3, 0), ("multiply", 0, "x", 1)], ["action_1 = 3 * x"]),
        ([("add", 0, "x", "spin"), ("subtract", 0, "angle", 0)], ["action_1 = 5 * angle - 0.5 * x - spin"]),
        (
            [("add", 0, "x", "spin")] * 2 + [("multiply", 0, 0, 1)],
            ["term = 0.5 * x + spin", "action_1 = term * term"],
        ),
        (
            [("above", 0.2, "x"), ("switch", 0, 0, "spin", "angle")],
            ["action_1 = spin if x > 0.4 else 5 * angle"],
        ),
        ([("blend", 4.54, "spin", "spin"), ("blend", 3.49, 0, "spin")], ["action_1 = 9.03 * spin"]),
        ([("change", 0, "x")], ["action_1 = 0.5 * x - 0.5 * previous(x)"]),
        (
            [("add", 0, "x", 0), ("abs", 0, 0)],
            ["memory = 0.5 * x + previous(memory)", "action_1 = abs(memory)"],
        ),
        ([("constant", 2), ("change", 0, 0)], ["term = 2", "action_1 = 2 - previous(term)"]),
        (
            [("wave", 5), ("add", 0, 0, "x")],
            [
                "clock = 1 if step % 10 < 5 else -1  # 1 for 5 steps, -1 for 5, and again",
                "action_1 = clock + 0.5 * x",
            ],
        ),
    ],
)
def test_formulas(cartpole, nodes, expected):
    assert formulas(cartpole(nodes, len(nodes) - 1)) == expected


def test_a_long_chain_is_split_into_short_lines(cartpole):
    lines = formulas(cartpole([("blend" if i % 2 else "max", 0.25, i - 1, "angle") for i in range(30)], 29))
    assert 4 < len(lines) < 15
    assert max(map(len, lines)) < 90


def test_it_says_when_a_program_is_blind_or_constant(cartpole):
    rhythm = cartpole([("wave", 2)], 0).explain()
    assert "never looks" in rhythm
    assert "always plays" not in rhythm
    unused = cartpole([("constant", 1), ("switch", 0, 0, 0, "x")], 1).explain()
    assert "never looks" in unused
    assert "always plays one action: 1." in unused
    assert "always plays one action: 0." in cartpole([("above", 0, "x"), ("shift", 3, 0)], 1).explain()
    assert "always plays" not in cartpole([], "x").explain()


def test_a_program_before_its_warm_up_can_be_read():
    run = CGPAgent("ALE/Boxing-v5")._run
    assert "always plays one action: NOOP" in explain_text(run.wiring, run.champion.genome)
    assert "def act" in run.wiring.python_source(run.champion.genome)
    assert "-> output2" in dot_source(run.wiring, run.champion.genome)


def test_wilson2018_shows_the_weight_and_only_what_is_read():
    wiring = CGPAgent("ALE/Freeway-v5", program="wilson2018")._run.wiring
    nodes = (Node("pass_y", (-1, -2, -1), 0.5), Node("constant", (-1, -1, -1), -0.5))
    lines = explain_text(wiring, Genome(nodes, (0, 1, 1))).splitlines()
    assert lines[:4] == ["NOOP = clip(0.5 * green)", "UP = DOWN = 0.25", "", "# Reads: green."]


def test_inputs_with_one_name_stay_apart(cartpole):
    wiring = cartpole([], "x")._run.wiring
    numbers = replace(wiring.senses.parts[0], names=("a", "a", "step", "action_1"))
    wiring = replace(wiring, senses=replace(wiring.senses, parts=(numbers,)))
    text = explain_text(wiring, cartpole(ALL_FOUR, 2)._run.champion.genome)
    assert text.startswith("action_1_2 = 0.5 * a + a_2 + 5 * 'step' + action_1\n")


def test_latex(cartpole):
    latex = cartpole([("change", 0, "speed"), ("guard", 0.5, 0, "spin", "x")], 1).explain(latex=True)
    assert latex.splitlines()[1] == (
        r"  \text{action\_1} &= \begin{cases} \text{spin} & \text{if } "
        r"\left|\text{speed} - \text{speed}_{t-1}\right|"
        r" < 0.5 \\ 0.5 \cdot \text{x} & \text{otherwise} \end{cases}"
    )


def test_odd_names_stay_text(cartpole, tmp_path):
    agent = cartpole(ALL_FOUR, 2, ODD)
    render_graph(agent.to_dot(), tmp_path / "graph.svg")
    shown = {text.text for text in ElementTree.parse(tmp_path / "graph.svg").findall(".//{*}text")}
    assert {text.split(" / ")[0] for text in shown} >= set(map(repr, ODD))
    latex = agent.explain(latex=True)
    assert r"\text{'50\%\_\$'}" in latex
    assert r"\textbackslash{}N\{b\}" in latex
    page = agent._repr_mimebundle_()["text/html"]
    assert "&lt;b&gt;&amp;amp;" in page
    assert "<b>" not in page
    assert "<img" in page


def test_the_graph_marks_memory(cartpole):
    dot = cartpole([("add", 0, "x", 0)], 0).to_dot()
    assert 'node0 -> node0 [label="b", style=dashed]' in dot
    assert 'input0 -> node0 [label="a"]' in dot


def test_what_is_missing_for_a_picture_is_named(cartpole, tmp_path, monkeypatch):
    agent = cartpole([], "x")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(OSError, match="Graphviz's dot"):
        render_graph(agent.to_dot(), tmp_path / "graph.png")
    monkeypatch.setitem(sys.modules, "graphviz", None)
    with pytest.raises(ImportError, match=r"cgp_gym\[viz\]"):
        render_graph(agent.to_dot(), tmp_path / "graph.png")
    assert "action_1 = 0.5 * x" in agent._repr_mimebundle_()["text/html"]


def test_importing_needs_no_extra():
    code = "import sys, cgp_gym; print({'PIL', 'graphviz', 'imageio', 'pygame'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
