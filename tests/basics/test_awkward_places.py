"""Read-only disks, narrow encodings, and paths that are not plain files."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from rich.table import Table

import cgp_gym
from cgp_gym.basics.files import write_file
from cgp_gym.basics.folders import sole_use
from cgp_gym.basics.printing import printable, terminal

SOURCES = sorted(Path(cgp_gym.__file__).parent.rglob("*.py"))
COMPILING = """
from cgp_gym.basics.compiling import compiled

@compiled
def double(x):
    return 2 * x

{then}
print(double(21), len(double.stats.cache_hits))
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1, 1))"


def compile_in(folder, then=""):
    if not (script := folder / "script.py").exists():
        script.write_text(COMPILING.format(then=then))
    # No folder can be made below a file, not even by root.
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(script / "cache"))
    done = subprocess.run([sys.executable, script], env=os.environ | places, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_compiled_code_is_kept_for_the_next_process(tmp_path):
    assert [compile_in(tmp_path), compile_in(tmp_path)] == [["42", "0"], ["42", "1"]]


def test_code_compiles_where_no_cache_can_be_made(tmp_path):
    (tmp_path / "__pycache__").touch()
    assert compile_in(tmp_path) == ["42", "0"]


def test_code_compiles_on_a_full_disk(tmp_path):
    assert compile_in(tmp_path, FULL_DISK) == ["42", "0"]


@pytest.mark.parametrize(
    ("pattern", "home"),
    [(r"cache=True", "compiling.py"), (r"\bConsole\((?!stderr=|self|gym)", "printing.py")],
)
def test_no_module_goes_round_the_safe_way(pattern, home):
    assert [path.name for path in SOURCES if re.search(pattern, path.read_text(encoding="utf-8"))] == [home]


@pytest.mark.parametrize(
    ("encoding", "shown"),
    [("utf-8", "1 ± 2 ε 角"), ("cp1252", r"1 ± 2 epsilon \u89d2"), ("ascii", r"1 +/- 2 epsilon \u89d2")],
)
def test_missing_characters_are_spelled_out(encoding, shown, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output := io.BytesIO(), encoding))
    table = Table("1 ± 2 ε 角", width=30)
    table.add_row("a" * 99)
    terminal().print(table)
    assert shown in output.getvalue().decode(encoding)
    assert printable("1 ± 2 ε 角") == shown


def test_a_pipe_is_written_to_and_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_file(pipe, "ε")
        assert reader.read() == "ε".encode()
    assert pipe.is_fifo()


def test_a_link_keeps_pointing_at_the_new_file_and_a_long_name_fits(tmp_path):
    (link := tmp_path / "latest.py").symlink_to(target := tmp_path / ("a" * 250))
    write_file(link, "new")
    assert (link.is_symlink(), target.read_text(), len(list(tmp_path.iterdir()))) == (True, "new", 2)


def test_another_programs_lock_file_is_left_alone(tmp_path):
    (tmp_path / ".lock").write_text("4711")
    with pytest.raises(ValueError, match="another program"), sole_use(tmp_path):
        pass
    assert (tmp_path / ".lock").read_text() == "4711"
