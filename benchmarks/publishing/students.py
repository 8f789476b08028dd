"""Imitation."""

import json
from statistics import median

from publishing.markdown import RESULTS, rounded, table


def imitation_table():
    rows = []
    for row in json.loads((RESULTS / "imitation.json").read_text(encoding="utf-8")):
        students, steps = row["students"], row["teacher_steps"]
        lead = (median(one["score"] for one in students) - row["random"]) / (row["teacher"] - row["random"])
        rows.append(
            [
                row["env"],
                f"PPO, {steps:,} steps" if steps else "`heuristic`",
                rounded(row["random"]),
                rounded(row["teacher"]),
                *("; ".join(rounded(one[name]) for one in students) for name in ("score", "fitness")),
                f"**{lead:.0%}**",
                "; ".join(str(one["nodes"]) for one in students),
                f"{max(one['cpu_seconds'] for one in students):.0f}",
            ]
        )
    names = ["Teacher", "Random", "Its score", "Students", "Their `fitness`", "Lead", "Nodes", "Seconds"]
    return table(["", *names], rows)
