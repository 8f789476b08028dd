"""Speed, scaling, memory and the time of each interface."""

import json

import numpy as np

from publishing.markdown import RESULTS, rounded, table, title

ORDER = ("Asteroids", "Boxing", "MsPacman", "SpaceInvaders")


def speed_table():
    measured = json.loads((RESULTS / "speed.json").read_text())
    rows = [
        [setup, *(f"{row['ratio']:.2f}" for row in measured if row["setup"] == setup)]
        for setup in dict.fromkeys(row["setup"] for row in measured)
    ]
    bare = [
        np.mean([row["bare_frames_per_second"] for row in measured if row["game"] == game]) for game in ORDER
    ]
    return table(
        ["", *map(title, ORDER)],
        [*rows, ["Bare frames a second", *map(rounded, np.round(bare, -2))]],
    )


def scaling_table():
    rows = [
        [
            row["env"],
            f"`{row['strategy']}`",
            f"{row['timesteps']:,}",
            f"**{row['speed_up']:.2f}**",
            f"{row['episode_ms']:.1f} ms",
            f"{row['driver_ms']:.1f} ms",
            f"{row['ray_driver_ms']:.1f} ms" if "ray_driver_ms" in row else "",
        ]
        for row in json.loads((RESULTS / "scaling.json").read_text())
    ]
    return table(["", "Strategy", "Steps", "Speed-up", "An episode", "The driver", "The driver on Ray"], rows)


def memory_table():
    measured = json.loads((RESULTS / "memory.json").read_text())
    rows = [[row["setup"], f"{row['timesteps']:,}", f"{row['peak_megabytes']} MB"] for row in measured]
    return table(["", "Steps", "Peak"], rows)


def interfaces_table():
    rows = [
        [
            row["what"],
            title(row["task"]),
            f"{1e3 * row['seconds']:,.{3 if row['seconds'] < 0.01 else 0}f} ms",
            f"**{row['ratio']:.2f}**",
            row["yardstick"],
        ]
        for row in json.loads((RESULTS / "interfaces.json").read_text())
    ]
    return table(["", "Task", "Time", "Ratio", "To"], rows)
