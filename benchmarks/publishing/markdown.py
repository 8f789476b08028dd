"""How figures and games are written in the docs."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "benchmarks/results"
NAMES = {"MsPacman": "Ms. Pac-Man", "SpaceInvaders": "Space Invaders", "DemonAttack": "Demon Attack"}


def title(game):
    game = game.removeprefix("ALE/").removesuffix("-v5") if game.startswith("ALE/") else game
    return NAMES.get(game, game)


def rounded(value):
    return f"{value:,.0f}" if abs(value) >= 150 else f"{value:.1f}"


def table(header, rows):
    return "\n".join("| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows])


def bullets(lines):
    return "\n".join(f"- {line}" for line in lines)
