import os
import subprocess
import sys

import pytest

from cgp_gym import Racing
from cgp_gym.basics.fingerprints import code_fingerprint, fingerprint

# Each defines `agent`, with one place to edit.
SOURCES = [
    "def agent(): return EDIT",
    "agent = lambda: (lambda: [EDIT for _ in 'ab'])",
    "def helper(): return EDIT\ndef agent(): return helper()",
    "def helper(n): return EDIT + agent(n)\ndef agent(n): return helper(n)",
    "GAIN = EDIT\ndef agent(): return GAIN",
    "def agent(gain=EDIT): pass",
    "def agent(*, gain=EDIT): pass",
    "def make(gain): return lambda: gain\nagent = make({'a': [EDIT]})",
    "import functools\nagent = functools.partial(max, key=EDIT)",
    "import functools\n@functools.cache\ndef helper(): return EDIT\ndef agent(): return helper()",
    "import contextlib\n@contextlib.contextmanager\ndef agent(): yield EDIT",
    "import numpy as np\nW = np.r_[np.zeros(5000), EDIT, np.zeros(5000)]\ndef agent(): return W",
    "class Base:\n def act(self): return EDIT\nclass Rule(Base): pass\ndef agent(): return Rule()",
    "class Rule:\n @property\n def gain(self): return EDIT\nagent = Rule()",
    "class Rule:\n @staticmethod\n def gain(): return EDIT\nagent = Rule",
    "class Rule:\n __slots__ = 'gain'\n def act(self): pass\nr = Rule()\nr.gain = EDIT\nagent = r.act",
    "import dataclasses as d\n@d.dataclass\nclass Rule:\n gain: int = EDIT\ndef agent(): return Rule()",
    "import threading\nclass Rule: pass\nagent = Rule()\nagent.lock, agent.gain = threading.Lock(), EDIT",
    "import numba\n@numba.njit\ndef helper(): return EDIT\ndef agent(): return helper()",
    "from random import choice, random\nfrom numpy.random import rand\nagent = [choice, random, rand, EDIT]",
    "def agent(): return agent.gain\nagent.gain = EDIT",
    "def agent(name): return name in {'a', 'b', 'c', 'EDIT'}",
]


def of(source, edit):
    scope = {"__name__": "__main__"}
    exec(source.replace("EDIT", str(edit)), scope)
    return fingerprint(scope["agent"])


@pytest.mark.parametrize("source", SOURCES)
def test_an_edit_shows_and_a_comment_does_not(source):
    assert of(source, 1) == of(f"# A comment.\n\nOTHER = 5\n{source}", 1) != of(source, 2)


def test_another_process_gives_the_same():
    code = "from tests.basics.test_fingerprints import *; print(*(of(one, 1) for one in SOURCES))"
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert printed.decode().split() == [of(source, 1) for source in SOURCES]


@pytest.mark.parametrize(
    "source",
    [
        "import own_rules\ndef agent(): return own_rules.gain()",
        "def agent():\n from own_rules import gain\n return gain()",
    ],
)
def test_an_edit_to_a_module_of_the_users_shows_where_it_is_used(source, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    found = []
    for gain, other in ((1, 1), (1, 2), (2, 2)):
        (tmp_path / "own_rules.py").write_text(f"def gain(): return {gain}\ndef other(): return {other}")
        monkeypatch.syspath_prepend(tmp_path)
        found.append(of(source, 0))
        del sys.modules["own_rules"]
    assert found[0] == found[1] != found[2]


def test_only_code_has_a_fingerprint_of_code():
    class Own(Racing):
        pass

    assert code_fingerprint({"strategy": Racing(), "sizes": [1, 2]}) is None
    assert None not in (code_fingerprint({"strategy": Own()}), code_fingerprint([lambda: 0]))
