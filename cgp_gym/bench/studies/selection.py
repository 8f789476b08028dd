"""The selection study's report: Table 1 beside the published one, the box plots, the tests and the claims."""

from functools import partial
from statistics import fmean, stdev
from typing import Any

from matplotlib.axes import Axes

from cgp_gym.basics.scores import number
from cgp_gym.bench.games import short_name
from cgp_gym.bench.records import RunResult
from cgp_gym.bench.report.figures import as_image, colour
from cgp_gym.bench.report.parts import Part
from cgp_gym.bench.statistics import mann_whitney
from cgp_gym.bench.studies.cofala import CLAIMS, GAMES, TABLE_1, TESTS
from cgp_gym.bench.studies.designs import STRATEGIES, SelectionDesign
from cgp_gym.bench.studies.layout import Report
from cgp_gym.bench.studies.verdicts import NOT_RUN, OPEN, Cells, Scores, Verdict, judge, overall, sample

_DETAILS = ("evaluations", "champion_episodes")


def report(design: SelectionDesign, results: list[RunResult]) -> Report:
    cells: Cells = {}
    rows = []
    for result in results:
        spec, scores = result.spec, Scores(result.details["fitness"], result.score)
        cells.setdefault((spec.agent, short_name(spec.env_id)), []).append(scores)
        run = {"env": spec.env_id, "strategy": spec.agent, "seed": spec.seed, "steps": result.steps}
        rows.append(run | scores._asdict() | {name: result.details.get(name) for name in _DETAILS})
    games = list(dict.fromkeys(game for _, game in cells))
    verdicts = {claim: {game: judge(claim, game, cells, design) for game in claim.games} for claim in CLAIMS}
    tried = {
        claim: by_game
        for claim, by_game in verdicts.items()
        if any(verdict.word != NOT_RUN for verdict in by_game.values())
    }
    findings = [f"The claim that {claim.text}: {overall(by_game)}." for claim, by_game in tried.items()]
    if untried := len(CLAIMS) - len(tried):
        findings.append(
            f"Of the paper's {len(CLAIMS)} claims, the games or strategies of {untried} were not run."
        )
    findings += _distances(design, cells)
    claims = Part(
        "The claims, game by game",
        "Each cell is a two-sided Mann-Whitney test over runs at the 5% level, uncorrected. A claim held if "
        "the difference is significant and in its direction. Where the paper reports a test, a result that "
        "is not significant counts only at the paper's full size. The paper also argues that tournaments "
        "keep the population diverse and delay stagnation; it measures neither, and nor does this study.",
        ("Claim", *GAMES),
        [
            (claim.text, *(_worded(by_game.get(game)) for game in GAMES))
            for claim, by_game in verdicts.items()
        ],
    )
    plots = Part(
        "Test scores",
        "Each dot is a run. A diamond is the published mean, at 10,000 evaluations.",
        images={
            f"Test scores on {game}": as_image(partial(_draw, cells, game), (5.2, 3.0)) for game in games
        },
    )
    return Report(
        findings,
        [_table(design, cells, rows), plots, _tests(cells, games), claims] if cells else [],
        rows,
    )


def _distances(design: SelectionDesign, cells: Cells) -> list[str]:
    """How far each test score is from the paper's, where the runs had the paper's budget and programs."""
    if (design.evaluations, design.program) != (SelectionDesign.evaluations, SelectionDesign.program):
        return []
    lines = []
    for strategy, game in cells:
        if cell := TABLE_1.get((strategy, game)):
            score = fmean(sample(cells, game, strategy, "test"))
            lines.append(
                f"{strategy} on {game} tests at {number(score)}, {(score - cell.test) / cell.test_sd:+z.1f} "
                f"standard deviations from the published {cell.test:,.1f} ± {cell.test_sd:,.1f}."
            )
    return lines


def _table(design: SelectionDesign, cells: Cells, runs: list[dict[str, Any]]) -> Part:
    rows = []
    for strategy, game in sorted(cells, key=lambda key: STRATEGIES.index(key[0])):
        evolution, test = sample(cells, game, strategy, "evolution"), sample(cells, game, strategy, "test")
        difference = number(fmean(evolution) - fmean(test))
        own = (run for run in runs if (run["strategy"], short_name(run["env"])) == (strategy, game))
        behind = ", ".join(str(run["champion_episodes"] or "?") for run in own)
        here = (_spread(evolution), _spread(test), difference, behind)
        rows.append((strategy, game, f"here, n={len(test)}", *here))
        if cell := TABLE_1.get((strategy, game)):
            printed = (
                f"{cell.evolution:,.1f} ± {cell.evolution_sd:,.1f}",
                f"{cell.test:,.1f} ± {cell.test_sd:,.1f}",
            )
            rows.append(("", "", "published", *printed, f"{cell.difference:,.1f}", ""))
    return Part(
        "Evolution and test scores",
        "Mean ± SD over runs. The evolution score is the best fitness in the last complete generation, and "
        f"the test score is that program's. The runs here had {design.evaluations:,} evaluations and "
        f"{design.program} programs. The published rows are the paper's Table 1: ten runs of 10,000 "
        "evaluations, with wilson2018 programs. The last column has, for each run, the number of episodes "
        "behind its evolution score. A child that won on one lucky episode overstates its test score.",
        ("Strategy", "Game", "Source", "Evolution", "Test", "Difference", "Episodes"),
        rows,
        labels=3,
        in_terminal=True,
    )


def _tests(cells: Cells, games: list[str]) -> Part:
    rows = []
    for game in games:
        tourn, reimpl = sample(cells, game, "tourn", "test"), sample(cells, game, "reimpl", "test")
        test = mann_whitney(tourn, reimpl)
        ours = (f"{test.wins:.0%}", f"{test.u:g}", f"{test.p:.2g}") if test else ("too few runs", "", "")
        rows.append((game, *ours, *TESTS.get(game, ("", ""))))
    return Part(
        "Mann-Whitney tests",
        "tourn against reimpl on test scores: two-sided, with the smaller U. It needs four runs of each.",
        ("Game", "Pairs won by tourn", "U", "p", "Published W", "Published p"),
        rows,
        in_terminal=True,
    )


def _draw(cells: Cells, game: str, axes: Axes) -> None:
    strategies = [name for name in STRATEGIES if (name, game) in cells]
    for place, name in enumerate(strategies):
        scores = sample(cells, game, name, "test")
        axes.boxplot(scores, positions=[place], widths=0.3, showfliers=False, medianprops={"color": "black"})
        axes.plot([place] * len(scores), scores, "o", color=colour(STRATEGIES.index(name)), alpha=0.7)
        if cell := TABLE_1.get((name, game)):
            axes.plot(place + 0.23, cell.test, "D", color="black", fillstyle="none")
    axes.set_xticks(range(len(strategies)), strategies)
    axes.set(title=game, ylabel="Test score", xlim=(-0.5, len(strategies) - 0.5))


def _spread(scores: list[float]) -> str:
    return number(fmean(scores)) + (f" ± {number(stdev(scores))}" if len(scores) > 1 else "")


def _worded(verdict: Verdict | None) -> str:
    if verdict is None:
        return ""
    word = "cannot be told" if verdict.word == OPEN else verdict.word
    return word if verdict.p is None else f"{word} (p\u00a0=\u00a0{verdict.p:.2g})"
