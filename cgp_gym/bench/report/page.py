"""`report.html`: one file that loads nothing and runs nothing."""

import json
from collections.abc import Iterable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from cgp_gym.basics.scores import number
from cgp_gym.bench.records import RunResult


def render(template: str, results: Iterable[RunResult], **context: Any) -> str:
    """A page that ends with the versions that gave these results."""
    templates = Environment(
        loader=PackageLoader("cgp_gym.bench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": number, "grouped": "{:,}".format, "json": json.dumps}
    versions: dict[str, set[str]] = {}
    for result in results:
        for name, version in result.versions.items():
            versions.setdefault(name, set()).add(version)
    return templates.get_template(template).render(versions=versions, **context)
