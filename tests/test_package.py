"""The package as users get it: installed elsewhere, and through its examples."""

import ast
import os
import pydoc
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import cgp_gym

ROOT = Path(__file__).parents[1]


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(source, target):
    python(
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--no-compile",
        "--target",
        target,
        source,
    )
    return {path.relative_to(target) for path in (target / "cgp_gym").rglob("*")}


def test_a_wheel_trains_outside_the_checkout(tmp_path):
    python("-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT)
    files = install(next(tmp_path.glob("*.whl")), tmp_path / "site")
    assert {Path("cgp_gym/py.typed"), Path("cgp_gym/wrappers/sticky_actions.py")} <= files

    (tmp_path / "wrappers.py").write_text("raise SystemExit('a module of the user was imported')")
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    assert python("-c", "import cgp_gym; print(cgp_gym.__file__)", **elsewhere).startswith(str(tmp_path))
    line = "train CartPole-v1 --timesteps 2000 --sticky 0.1 --out run"
    assert "2,000 steps" in python(tmp_path / "site/bin/cgp-gym", *line.split(), **elsewhere)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_a_git_url_installs_the_wrappers_as_real_files(tmp_path):
    assert Path("cgp_gym/wrappers/sticky_actions.py") in install(f"git+{ROOT.as_uri()}", tmp_path)
    assert not (tmp_path / "cgp_gym/wrappers").is_symlink()


def loaded_after(code, modules):
    report = f"print(*sorted(set({modules}) & set(sys.modules)), sep=',')"
    return python("-c", f"import atexit, sys; atexit.register(lambda: {report}); {code}", cwd=ROOT)


def test_no_public_name_loads_a_heavy_extra():
    assert loaded_after("from cgp_gym import *", ["torch", "ray", "pandas", "sympy", "numba"]) == "numba\n"


@pytest.mark.parametrize(
    "code",
    [
        "import cgp_gym, gymnasium; gymnasium.spec('ALE/Pong-v5'); cgp_gym.wrappers.StickyActions; print()",
        "from cgp_gym.cli import main; sys.argv[1:] = ['--help']; main()",
    ],
)
def test_the_wrappers_and_the_help_start_without_the_search(code):
    output = loaded_after(code, ["numba", "pydantic", "rich", "cgp_gym.envs", "gymnasium"])
    assert output.endswith("\ngymnasium\n")


def test_python_and_type_checkers_see_the_same_names():
    tree = ast.parse(Path(cgp_gym.__file__).read_text(encoding="utf-8"))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    typed = {name.asname: node.module for node in imports for name in node.names if name.asname}
    assert sorted(typed) == sorted(cgp_gym.__all__)
    for name, module in typed.items():
        assert getattr(cgp_gym, name) is getattr(import_module(module), name)
    assert set(typed) <= set(dir(cgp_gym))
    assert "class CGPAgent" in pydoc.plaintext.document(cgp_gym)
    assert not hasattr(cgp_gym, "missing")


@pytest.mark.parametrize(
    ("script", "word"),
    [
        ("quickstart.py", "horizontal"),
        ("own_features.py", "action"),
        ("cartpole.py", "action"),
        ("own_function.py", "action"),
        ("own_strategy.py", "action"),
    ],
)
def test_examples_run(script, word, tmp_path):
    output = python(ROOT / "examples" / script, 3_000, cwd=tmp_path)
    assert word in output
    assert "Test score" in output
