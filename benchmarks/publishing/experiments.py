"""The comparisons, studies and audits, in the words and figures of their own reports."""

from cgp_gym import Audit
from cgp_gym.basics.scores import number
from cgp_gym.bench import DeterminismDesign, SelectionDesign
from cgp_gym.bench.records import RunResult, read_record
from cgp_gym.bench.report.summary import summarise
from cgp_gym.bench.studies import determinism, selection
from publishing.markdown import RESULTS, bullets, rounded, table, title

CHAMPIONS = ("asteroids", "boxing", "ms_pacman", "space_invaders", "cartpole")


def results(folder):
    return [read_record(path, RunResult) for path in sorted((RESULTS / folder).glob("runs/*/*/result.json"))]


def comparison(folder):
    order = ["cgp", "dqn", "random", "constant"]
    found = sorted(results(folder), key=lambda result: order.index(result.spec.agent))
    rows = [
        [
            title(section.spec.env_id) * (entry is section.entries[0]),
            f"`{entry.spec.agent}`",
            f"**{entry.mean}**",
            "; ".join(map(number, entry.scores)),
            entry.seconds,
            entry.size if entry.results[0].size else "",
            entry.time_per_action if entry.results[0].size else "",
        ]
        for section in summarise(found)
        for entry in section.entries
    ]
    return table(["", "Agent", "Mean ± SD", "Each seed", "Seconds", "Size", "An action"], rows)


def atari_comparison_table():
    return comparison("comparisons/atari")


def control_comparison_table():
    return comparison("comparisons/control")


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


def short_selection_table():
    scores, _, tests, claims = selection.report(
        SelectionDesign(evaluations=1_000), results("studies/short")
    ).parts
    run = [claims.header.index(name) for name in ("Claim", "Asteroids", "MsPacman")]
    header, *rows = ([row[column] for column in run] for row in [claims.header, *claims.rows])
    verdicts = table(header, [row for row in rows if any(row[1:])])
    return "\n\n".join([table(scores.header, scores.rows), table(tests.header, tests.rows), verdicts])


def full_selection_table():
    report = selection.report(SelectionDesign(), results("studies/tourn"))
    scores = report.parts[0]
    return table(scores.header, scores.rows) + "\n\n" + bullets(report.findings[1:])


def frame_skip_table():
    rows = []
    for folder, steps in (("invaders", "4 frames, pooled"), ("every_frame", "Every frame")):
        found = results(f"studies/{folder}")
        scores = selection.report(SelectionDesign(), found).parts[0]
        here, published = (row[3:] for row in scores.rows)
        rows.append([steps, *here, "; ".join(number(result.score) for result in found)])
    return table(["A step", *scores.header[3:], "Each seed's test"], [*rows, ["published", *published, ""]])


def determinism_summary(folder):
    found = results(folder)
    games = list(dict.fromkeys(result.spec.env_id for result in found))
    report = determinism.report(DeterminismDesign(games=games), found)
    costs = report.parts[0]
    return table(costs.header, costs.rows) + "\n\n" + bullets(report.findings)


def cgp_determinism_table():
    return determinism_summary("studies/eight")


def neat_determinism_table():
    return determinism_summary("studies/neat")
