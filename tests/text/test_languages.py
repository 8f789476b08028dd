"""C, SymPy and LaTeX, each checked by its own tool."""

import ctypes
import shutil
import subprocess

import numpy as np
import pytest
import sympy

from cgp_gym import CGPAgent, Function, ScalarProgram
from tests.agent.tasks import Catch
from tests.text.cases import NUMBERS, actions_of, random_agents, trained

needs_c = pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")


def flattened(observation):
    if isinstance(observation, dict | tuple):
        members = observation.values() if isinstance(observation, dict) else observation
        return np.concatenate([flattened(member) for member in members])
    return np.ravel(observation).astype(float)


def assert_c_agrees(agent, observations, library):
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run(
        ["cc", *flags, "-xc", "-", "-o", library, "-lm"], input=agent.to_c(), text=True, check=True
    )
    policy, expected = ctypes.CDLL(library), actions_of(agent, observations)
    for _ in range(2):
        policy.policy_reset()
        actions = np.zeros_like(expected)
        for observation, action in zip(observations, actions, strict=True):
            policy.policy_act(flattened(observation).ctypes, action.ctypes)
        np.testing.assert_array_equal(actions, expected, agent.to_c())


@needs_c
@pytest.mark.parametrize("case", [case for case in NUMBERS if case != "features"])
def test_compiled_c_gives_the_same_actions(case, tmp_path):
    for number, agent in enumerate(random_agents(case, 2)):
        assert_c_agrees(agent, trained(case)[1], tmp_path / f"policy{number}.so")


def softsign(x):
    """An early return, and a local name."""
    if x == 0:
        return 0.0
    size = abs(x)
    return x / (1 + size)


OWN = ScalarProgram(functions=[Function("softsign", softsign), Function("erf", lambda x: sympy.erf(x))])


@needs_c
def test_a_users_function_is_written_in_c_or_named(tmp_path):
    agent = CGPAgent.from_text("action = softsign(obs_2)", "Pendulum-v1", program=OWN)
    assert_c_agrees(agent, trained("box")[1], tmp_path / "policy.so")
    with pytest.raises(ValueError, match=r"erf cannot be written in C.*to_python"):
        agent.rewritten("action = erf(obs_2)").to_c()


def test_c_refuses_what_it_does_not_cover():
    with pytest.raises(ValueError, match="feature function"):
        trained("features")[0].to_c()
    with pytest.raises(ValueError, match="pixels"):
        CGPAgent.from_text("horizontal = player_x", Catch(), seed=0).to_c()


def test_sympy_gives_the_action_in_its_own_units():
    observations = trained("box")[1][:5]
    for seed in range(3):
        agent = CGPAgent(
            "Pendulum-v1",
            program=ScalarProgram(functions=["blend", "scale", "switch", "multiply", "max"]),
            seed=seed,
        )
        formula = agent.learn(3_000).to_sympy()["action"]
        values = [
            float(formula.subs({f"obs_{i}": float(x) for i, x in enumerate(one)})) for one in observations
        ]
        assert np.clip(values, -2, 2) == pytest.approx(actions_of(agent, observations)[:, 0], abs=1e-4)


def test_sympy_shows_memory_and_a_users_function():
    text = "total = previous(total) + obs_0\naction = 3 * total + softsign(obs_1) + erf(obs_2)"
    formulas = CGPAgent.from_text(text, "Pendulum-v1", program=OWN).to_sympy()
    x, y, z, memory = sympy.symbols("obs_0 obs_1 obs_2 memory")
    past = sympy.Function("previous")(memory)
    assert formulas["memory"] == past + x
    assert formulas["action"].subs(y, 1) == 3 * (past + x) + sympy.S.Half + sympy.Function("erf")(z)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="TeX is not installed")
def test_latex_compiles(tmp_path):
    agents = [agent for case in ("odd names", "nested", "box") for agent in random_agents(case, 3)]
    named = ScalarProgram(input_names=["θ", "50%_$#", "速度"], action_names=["a&b^~"])
    agents.append(CGPAgent.from_text("'a&b^~' = θ + 1e-7 * '50%_$#' * 速度", "Pendulum-v1", program=named))
    body = "\n\n".join(agent.explain(latex=True) for agent in agents)
    (tmp_path / "paper.tex").write_text(
        f"\\documentclass{{article}}\\usepackage{{amsmath}}\\begin{{document}}\n{body}\n\\end{{document}}",
        "utf-8",
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, input=b"", capture_output=True
    )
    assert done.returncode == 0, done.stdout[-2_000:]
