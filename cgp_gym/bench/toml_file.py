"""Reading an experiment's TOML file, with errors for the slips that the format invites."""

import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any


def read_toml(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        # Quoting the line shows characters that an editor hides, such as a no-break space.
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.splitlines()[-1]
        raise ValueError(f"{path} is not valid TOML: {error}. Correct the line {line!r:.120}.") from None


def check_placing(settings: dict[str, Any], top_keys: Collection[str], noise_keys: Collection[str]) -> None:
    """A line that is added at a file's end belongs to its last table."""
    tables = {name: table for name in ("noise", "agents") if isinstance(table := settings.get(name), dict)}
    for name, table in tables.get("agents", {}).items():
        if isinstance(table, dict):
            tables[f"agents.{name}"] = table
    for name, table in tables.items():
        for key, value in table.items():
            # An agent may have any name.
            if name == "agents" and isinstance(value, dict):
                continue
            if key in top_keys or (key in noise_keys and name != "noise"):
                place = "above the first [table]" if key in top_keys else "under [noise]"
                raise ValueError(f"{key} is under [{name}], but it holds for all agents. Move it {place}.")
