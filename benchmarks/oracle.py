"""OCAtari's boxes for the player, from the console's memory. `perception.py` runs it beside OCAtari.

Each line that it reads is a game and its episodes, as lists of RAM states. Each line that it writes has, for
every state, the boxes (x, y, width, height) of the objects of class Player.
"""

import json
import sys
import warnings

import numpy as np

with warnings.catch_warnings(action="ignore"):
    output, sys.stdout = sys.stdout, sys.stderr
    from ocatari.ram.extract_ram_info import detect_objects_ram, init_objects


def boxes(game, episodes):
    if f"ocatari.ram.{game.lower()}" not in sys.modules:
        return
    for states in episodes:
        # One game's reader fails without the objects of its display.
        hud = game == "TimePilot"
        objects = init_objects(game, hud)
        for ram in states:
            try:
                detect_objects_ram(objects, np.array(ram, np.uint8), game, hud)
            except (NameError, AttributeError, IndexError, TypeError, ValueError):
                # Some of its readers fail on rare states. Those frames have no answer.
                yield []
                continue
            yield [[float(side) for side in one.xywh] for one in objects if one and one.category == "Player"]


for line in sys.stdin:
    with warnings.catch_warnings(action="ignore"):
        print(json.dumps(list(boxes(*json.loads(line)))), file=output, flush=True)
