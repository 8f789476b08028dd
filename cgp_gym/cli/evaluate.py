"""`cgp-gym evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from cgp_gym.cli.options import EpsilonGreedy, EpsilonRepeat, NoopMax, Sticky, with_noise
from cgp_gym.cli.programs import EnvId, InputsFrom, ProgramPath, open_program


def evaluate(
    agent: ProgramPath,
    episodes: Annotated[int, Option(help="How many episodes to play.")] = 20,
    seed: Annotated[int, Option(help="Picks the episodes.")] = 0,
    sticky: Sticky = None,
    noop_max: NoopMax = None,
    epsilon_repeat: EpsilonRepeat = None,
    epsilon_greedy: EpsilonGreedy = None,
    as_json: Annotated[bool, Option("--json", help="Print the whole record as JSON.")] = False,
    audit: Annotated[
        bool, Option("--audit", help="Score it under each noise in turn, and with its observation frozen.")
    ] = False,
    levels: Annotated[
        str | None, Option(help="Audit: the noises' probabilities.", show_default="0.005,0.05,0.25")
    ] = None,
    out: Annotated[Path | None, Option(help="Audit: a JSON file to keep it in, and to resume from.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Audit: only count the episodes.")] = False,
    env_id: EnvId = None,
    inputs_from: InputsFrom = None,
) -> None:
    """Score a program on new episodes of its own environment. Noise flags replace its settings."""
    from cgp_gym.evaluation import auditing, scoring

    if audit and any(flag is not None for flag in (sticky, noop_max, epsilon_repeat, epsilon_greedy)):
        raise ValueError("An audit sets each noise itself. Leave out the noise flags, or use --levels.")
    if not audit and (levels is not None or out is not None or dry_run):
        raise ValueError("--levels, --out and --dry-run belong to an audit. Add --audit.")
    loaded = open_program(agent, env_id, inputs_from)
    if audit:
        audited = auditing.audit(
            loaded,
            loaded.env_settings,
            episodes=episodes,
            seed=seed,
            levels=auditing.LEVELS if levels is None else levels,
            out=out,
            dry_run=dry_run,
            progress_bar=True,
        )
        print(audited.to_json() if as_json else audited)
        return
    noise = with_noise(loaded.env_settings.noise, sticky, noop_max, epsilon_repeat, epsilon_greedy)
    with loaded.env_settings.make(noise=noise) as env:
        result = scoring.evaluate(loaded, env, episodes=episodes, seed=seed)
    if as_json:
        print(json.dumps({"mean": result.mean, "std": result.std, **asdict(result)}))
        return
    print(f"{result.env.id}, {result.env.noise}")
    print("Returns:", ", ".join(f"{score:g}" for score in result.returns))
    print(f"Test score: mean {result}")
