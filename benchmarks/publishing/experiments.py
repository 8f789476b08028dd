"""The audits of the gallery's champions."""

from cgp_gym import Audit
from cgp_gym.bench.records import read_record
from publishing.markdown import RESULTS, rounded, table, title

CHAMPIONS = ("asteroids", "boxing", "ms_pacman", "space_invaders", "cartpole")


def audit_table():
    audits = [read_record(RESULTS / f"audits/{name}.json", Audit) for name in CHAMPIONS]

    def cell(audit, name):
        if name not in audit.returns:
            return ""
        kept = audit.kept(name)
        return rounded(audit.score(name)) + (
            "" if kept is None or name in ("none", "random") else f" ({kept:z.0%})"
        )

    rows = [[str(one), *(cell(audit, one.name) for audit in audits)] for one in audits[0].conditions]
    return table(["", *(title(audit.env.id) for audit in audits)], rows)
