"""Importing what only an extra installs."""

import importlib
from typing import Any


def import_extra(module: str, purpose: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs {module}, from the {extra} extra. "
            f"Install it with: pip install 'cgp_gym[{extra}]'"
        ) from error


def import_viz(module: str, purpose: str) -> Any:
    return import_extra(module, purpose, "viz")
