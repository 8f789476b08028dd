"""The player's place against OCAtari's, and what reading costs."""

import json

import numpy as np

from publishing.markdown import RESULTS, table, title

_PASS = 0.8


def perception_table():
    measured = json.loads((RESULTS / "perception.json").read_text())
    rows = []
    for seed in dict.fromkeys(row["seed"] for row in measured):
        games = [row for row in measured if row["seed"] == seed and row["frames"]]
        missed = [f"{title(row['game'])} {row['within']:.0%}" for row in games if row["within"] < _PASS]
        # Where no player is found it stands at the centre, which is where some games keep theirs.
        lucky = [title(row["game"]) for row in games if row["within"] >= _PASS and not row["found"]]
        passed = len(games) - len(missed)
        score = f"**{passed} of {len(games)}** ({passed / len(games):.0%})"
        rows.append([str(seed), score, ", ".join(missed), ", ".join(lucky)])
    costs = [row["reading"] for row in measured]
    return (
        table(["Seed", "Games passed", "The others", "Passed with no player, by the centre"], rows)
        + f"\n\nReading a frame takes {np.median(costs):.0%} of the time of an environment step in the median"
        + f" game, and {max(costs):.0%} at most."
    )
