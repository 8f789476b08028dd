"""A comparison over several Atari games: its aggregates beside published ones, and each game's scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from cgp_gym.basics.scores import number
from cgp_gym.bench.aggregates import CLEAR_LEAD, MEASURES, Aggregate, aggregate, aggregate_of, normalised_game
from cgp_gym.bench.published import human_normalised, published_on
from cgp_gym.bench.records import RunFailure, RunResult, RunSpec, by_agent
from cgp_gym.bench.report.parts import Part


@dataclass(frozen=True)
class Overview:
    """Runs under one protocol. `spec` is that of any of them, and `games` includes failed ones."""

    spec: RunSpec
    games: list[str]
    results: list[RunResult]

    @cached_property
    def agents(self) -> dict[str, Aggregate]:
        return aggregate(self.results)

    @property
    def aggregates(self) -> Part:
        spec, rows = self.spec, []
        footnotes: list[str] = []
        frames = spec.timesteps * spec.frames_per_step
        budget = spec.budget if spec.evaluations else _short(frames)
        protocol = budget, f"{spec.env.noise.sticky:g}", _short(spec.env.max_frames or 0) or "none"
        for agent, found in self.agents.items():
            rows.append((agent, *self._figures(found), *protocol))
            footnotes += self._remarks(agent, found)
        sources: dict[str, dict[str, None]] = {}
        for one in published_on(self.games, frames):
            found = aggregate_of(
                {game: [human_normalised(game, score)] for game, score in one.scores.items()}
            )
            cap = _short(one.cap or 0) or "?"
            rows.append((f"{one.name}*", *self._figures(found), _short(one.frames), one.sticky, cap))
            sources.setdefault(one.source, {})[one.name] = None
        if sources:
            footnotes.append("* Published, not measured here. A ? marks what the source does not confirm.")
            footnotes += [f"{', '.join(names)}: {source}." for source, names in sources.items()]
        return Part(
            f"Human-normalised scores over {len(self.games)} games",
            "0 is random play and 1 the human tester. The median and the mean are over games, and the "
            "interquartile mean is over all runs. From three runs a game, brackets give 95% stratified "
            "bootstrap intervals. Published rows are computed from each game's published mean, so their IQM "
            "can differ from their paper's.",
            ("Agent", "Games", "Median", "IQM", "Mean", "Frames", "Sticky", "Cap"),
            rows,
            footnotes=footnotes,
        )

    @property
    def scores(self) -> Part:
        runs = by_agent(self.results)

        def cell(agent: str, game: str) -> str:
            scores = [run.score for run in runs[agent] if normalised_game(run.spec) == game]
            if not scores:
                return "no result"
            mark = " stalls" * (game in self.agents[agent].stalled)
            return f"{number(fmean(scores))} ({human_normalised(game, fmean(scores)):z.2f}){mark}"

        return Part(
            "Each game",
            "The mean raw score over runs, and in brackets the human-normalised one.",
            ("Game", *runs),
            [(game, *(cell(agent, game) for agent in runs)) for game in self.games],
        )

    def _figures(self, found: Aggregate) -> Iterator[str]:
        yield str(len(found.scores)) + (f" of {len(self.games)}" * (len(found.scores) < len(self.games)))
        for name in MEASURES:
            ends = found.intervals.get(name)
            yield f"{getattr(found, name):z.2f}" + (f" [{ends[0]:z.2f}, {ends[1]:z.2f}]" if ends else "")

    def _remarks(self, agent: str, found: Aggregate) -> Iterator[str]:
        if found.above_blind is not None:
            yield (
                f"{agent} is above blind by {CLEAR_LEAD} on {found.above_blind} of {len(found.scores)} "
                f"games, and below it on {found.below_blind}."
            )
        if found.stalled:
            median, iqm, mean = found.without_stalls.values()
            yield (
                f"{agent} stalls to the cap on {', '.join(found.stalled)}. With no more than random play "
                f"there, its median is {median:z.2f}, its IQM {iqm:z.2f} and its mean {mean:z.2f}."
            )


def overviews(outcomes: Sequence[RunResult | RunFailure]) -> list[Overview]:
    """One for each protocol under which two games or more have a result."""
    groups: dict[object, list[RunResult | RunFailure]] = {}
    for one in outcomes:
        if normalised_game(one.spec):
            groups.setdefault(one.spec.protocol, []).append(one)
    found = []
    for group in groups.values():
        results = [one for one in group if isinstance(one, RunResult)]
        if len({normalised_game(one.spec) for one in results}) > 1:
            games = sorted({str(normalised_game(one.spec)) for one in group})
            found.append(Overview(group[0].spec, games, results))
    return found


def _short(count: float) -> str:
    """Such as 400k or 5M, and nothing for 0."""
    unit, letter = (1e6, "M") if count >= 1e6 else (1e3, "k") if count >= 1e3 else (1, "")
    return f"{count / unit:g}{letter}" if count else ""
